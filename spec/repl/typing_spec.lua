local Terminal = require "spec.support.terminal"
local helpers = require "spec.support.helpers"

local UP, CTRL_D = "\27[A", "\4"

describe("typing at the prompt", function()
  it("starts with a suggestion that works, and leaves on Ctrl-D", function()
    local terminal <close> = Terminal.prompt()
    assert.matches("converged", (terminal:enter(terminal.banner:match "Try +(%S+)")))
    assert.equal(0, (terminal:type(CTRL_D):finish()))
  end)

  it("completes names, methods, options, choices and files", function()
    local home = Terminal.home { ["my data/好瓜.csv"] = "a,b\n1,x\n2,y\n" }
    local terminal <close> = Terminal.prompt { home = home }
    terminal:enter 'local flowers = clea\t.loa\t("my\t\t)'
    assert.equal("2", terminal:enter "#flow\t")
    assert.equal('{ "x", "y" }', terminal:enter "flowers:lab\t()")
    assert.equal('"cyclic"', terminal:enter 'cleave.perc\t{ ord\t"cy\t }.options.order')
    terminal:enter "cleave.perceptron {"
    assert.equal("7", terminal:enter "\tepo\t7 }.options.epochs")
    terminal:enter "[["
    assert.equal('"  x"', terminal:enter "\tx]]")
  end)

  it("completes a path in the home folder", function()
    local home = Terminal.home { ["my data/fruit.csv"] = "a,b\n1,x\n2,y\n" }
    local terminal <close> = Terminal.prompt { home = home }
    assert.equal('"~/my data/fruit.csv"', terminal:enter '"~/my\t\t')
  end)

  it("lists the candidates", function()
    local terminal <close> = Terminal.prompt()
    assert.matches("linear_svm +linear_svr", (terminal:type("cleave.linear_sv\t\t"):wait "linear_svr"))
  end)

  it("saves a block as one history entry, at once", function()
    local home = Terminal.home()
    local first <close> = Terminal.prompt { home = home }
    first:enter "for i = 1, 2 do -- twice"
    first:enter "io.write(i, '\\n')"
    assert.equal("1\n2", first:enter "end")
    assert.equal("1\n2", first:enter(UP))
    local second <close> = Terminal.prompt { home = home }
    assert.equal("1\n2", second:enter(UP))
    assert.equal("700\n", helpers.run({ "stat", "-c%a", home .. "/.local/state/cleave" }).out)
  end)

  it("follows XDG_STATE_HOME, and works on if history cannot be saved", function()
    local terminal <close> = Terminal.prompt {
      home = Terminal.home { file = "" },
      environment = "XDG_STATE_HOME=$PWD/file",
    }
    assert.matches("history will not be saved.*/file/cleave/history", (terminal:enter "1"))
    assert.equal("2", terminal:enter "2")
  end)

  it("runs a paste whole, tabs and all, and keeps its locals", function()
    local terminal <close> = Terminal.prompt()
    assert.equal("3", terminal:paste 'local word = ("a\tb")\n\t:upper()\n\nlocal n <const> = #word\nn')
    assert.equal('"A\\tB"', terminal:enter "word")
  end)

  it("takes a command that was pasted with its line's end", function()
    local terminal <close> = Terminal.prompt { environment = "PAGER=cat" }
    assert.matches("^cleave%.svm", terminal:paste "?svm\n")
    assert.matches("^cleave%.svm", terminal:paste "\n\tsvm?\n")
    assert.matches("^2\n%(", terminal:paste "\n%time 1 + 1\n")
  end)

  it("edits UTF-8 by character, even with no locale set", function()
    local terminal <close> = Terminal.prompt()
    assert.equal('"好"', terminal:enter '"好瓜\127"')
  end)

  it("reads ~/.inputrc and the start-up file", function()
    local home = Terminal.home {
      [".inputrc"] = '$if cleave\n"\\C-t": "greeting"\n$endif\n',
      [".config/cleave/init.lua"] = 'local greeting = "hello"',
    }
    local terminal <close> = Terminal.prompt { home = home }
    assert.equal('"hello"', terminal:enter "\20")
    local without <close> = Terminal.prompt { home = home, arguments = "-E" }
    assert.equal("nil", without:enter "greeting")
  end)

  it("cuts results to the screen, also after a resize", function()
    local terminal <close> = Terminal.prompt()
    terminal:enter "t = {} for i = 1, 5000 do t[i] = i end"
    for _, size in ipairs { { 80, 24 }, { 40, 10 } } do
      terminal:resize(size[1], size[2])
      local lines = 0
      for line in terminal:enter("t"):gmatch "[^\n]+" do
        lines = lines + 1
        assert.is_true(utf8.len(line) <= size[1], line)
      end
      assert.equal(size[2] - 2, lines)
    end
  end)

  it("uses colour unless NO_COLOR is set", function()
    local coloured <close> = Terminal.prompt()
    assert.matches("\27[36m1", select(2, coloured:enter "1"), 1, true)
    local plain <close> = Terminal.prompt { environment = "NO_COLOR=1" }
    assert.not_matches("\27%[%d+m", select(2, plain:enter "1"))
  end)

  it("shows the time of a slow statement", function()
    local terminal <close> = Terminal.prompt()
    terminal:enter 'local native, now = require "cleave.native", 0; function native.clock() return now end'
    assert.equal("", terminal:enter "now = 0.5")
    assert.equal("(2.50 s)", terminal:enter "now = 3")
  end)

  it("pages help that is longer than the screen", function()
    local terminal <close> = Terminal.prompt()
    assert.matches("^cleave%.clock", (terminal:enter "?clock"))
    assert.matches("cleave.svm { options }", (terminal:type("?svm\r"):wait "%-%-More%-%-"))
    terminal:type("q"):wait_for_prompt()
    assert.equal("2", terminal:enter "1 + 1")
  end)

  it("gives a tour on one screen, and help", function()
    local terminal <close> = Terminal.prompt { environment = "PAGER=cat" }
    local tour = terminal:enter "?"
    assert.is_true(select(2, tour:gsub("\n", "")) < 23)
    assert.matches("%%reload", tour)
    assert.matches("cleave.svm { options }.*C = 1.*Example", (terminal:enter "?svm"))
    terminal:enter "model = cleave.perceptron()"
    assert.matches("^model:fit.*time_limit", (terminal:enter "?model.fit"))
  end)
end)
