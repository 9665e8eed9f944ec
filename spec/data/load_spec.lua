local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local loading = require "spec.support.loading"

local rows_of, refuses = loading.rows_of, loading.refuses

local TABLE = "id,Body Mass,label\n7,1.5,a\n8,2.5,b\n"

describe("cleave.load", function()
  it("takes the target by name, by a like name, by position or not at all", function()
    for _, target in ipairs { "Body Mass", "body_mass", 2 } do
      local data = loading.text(TABLE, { target = target })
      assert.same({ "Body Mass", { 1.5, 2.5 }, "regression" }, { data.target, data.y, data.task })
    end
    assert.is_nil(loading.text(TABLE, { target = false }).y)
    assert.equal("regression", loading.text(TABLE, { target = "id", task = "regression" }).task)
  end)

  it("drops columns unread, and then takes the last that is left", function()
    assert.same({ { 7, 1.5 }, { 8, 2.5 } }, rows_of(TABLE, { drop = "label" }))
    assert.equal(3, #loading.text("a,b,y\n1,2,x\n3,12x,z\n4,5,x\n", { drop = { 2 } }))
  end)

  it("names what is wrong with an option or a path", function()
    refuses(TABLE, { target = "lable" }, 'did you mean "label"')
    refuses(TABLE, { drop = { 4 } }, "from 1 to 3")
    refuses(TABLE, { drop = { 1, 2 }, target = 3 }, "no column is left")
    for message, arguments in pairs {
      ["did you mean 'separator'"] = { "x.csv", { seperator = ";" } },
      ["one character"] = { "x.csv", { separator = ";;" } },
      ['did you mean "libsvm"'] = { "x.csv", { format = "libsmv" } },
      ["No such file"] = { helpers.temporary "absent.csv" },
      ["Is a directory"] = { helpers.build },
      ["the path must be a string"] = { 3 },
    } do
      helpers.raises(function()
        cleave.load(table.unpack(arguments))
      end, message)
    end
  end)

  it("reads gzip, and standard input", function()
    assert.same(rows_of(TABLE), rows_of(loading.gzip(TABLE), nil, "t.CSV.gz"))
    assert.equal("b\n", helpers.run_lua('print(cleave.load("-").y[2])', loading.gzip(TABLE)).out)
  end)

  it("refuses gzip that is cut short, altered or a bomb", function()
    local packed = loading.gzip(TABLE)
    refuses(packed:sub(1, -6), nil, "cut short")
    refuses(packed:sub(1, -9) .. "\0\0\0\0" .. packed:sub(-4), nil, "damaged")
    refuses(loading.gzip(("1,2\n"):rep(1 << 18)):rep(4096), nil, "decompression bomb")
  end)

  it("reads a named encoding, and points to that option when the bytes are not UTF-8", function()
    local latin = "a,y\n1,tea\n2,caf\233\n"
    refuses(latin, nil, "line 3", "0xE9", "encoding")
    assert.equal("café", loading.text(latin, { encoding = "windows-1252" }).y[2])
    refuses(latin, { encoding = "ASCII" }, "line 3", "encoding")
    refuses(latin, { encoding = "no-such" }, "no-such")
    local wide = helpers.run("iconv -f UTF-8 -t UTF-16", "a\ty\n" .. ("1\t好𝄞\n"):rep(5000)).out
    refuses(wide, nil, "UTF-16")
    assert.same(
      { { 1, "好𝄞" }, 5000 },
      { rows_of(wide, { encoding = "UTF-16" })[4999], #loading.text(wide, { encoding = "UTF-16" }) }
    )
  end)

  it("says what a file is when it cannot read that kind", function()
    refuses("\208\207\17\224\161\177\26\225", nil, "xls", "save it as xlsx")
    refuses(cleave.svm():fit(cleave.datasets.iris()):dump(), nil, "a saved model", "cleave.load_model")
    refuses("PAR1\21\4", nil, "Parquet", "CSV")
    refuses('[{"a": 1}]', nil, "JSON")
  end)

  it("calls a registered loader by name or extension, with its own options", function()
    local script = [[
      cleave.register("loader", "twice", function(path, options)
        return options.broken or cleave.dataset({ { #path > 0 and options.value or 0 } }, { "a" })
      end)
      print(cleave.load("x.twice", { value = 4 }):row(1)[1], #cleave.load("x", { format = "twice" }))
      print(pcall(cleave.load, "x.twice", { broken = 1 }))]]
    assert.matches("^4.0\t1\nfalse.*must return a cleave.dataset", helpers.run_lua(script).out)
  end)

  it("survives each allocation failing in turn", function()
    local fail = require("cleave.native").fail_allocation
    if not fail then
      return pending "needs make check-sanitized"
    end
    for _, content in ipairs {
      'a,b,y\n"x",1,a\nX,2,b\n',
      "1 2:1 1:1\n",
      "@relation r\n@attribute a {x}\n@attribute b string\n@data\n{1 'z'}\n",
    } do
      local path, nth = helpers.temporary("data", content), 0
      repeat
        nth = nth + 1
        fail(nth)
        local loaded, result = pcall(cleave.load, path)
        local unreached = fail(0) > 0
        assert(loaded or result:find "not enough memory", result)
      until unreached
    end
  end)
end)
