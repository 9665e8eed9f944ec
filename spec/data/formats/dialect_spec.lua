local cleave = require "cleave"
local dialect = require "cleave.data.formats.table.dialect"
local formats = require "cleave.data.formats"
local helpers = require "spec.support.helpers"
local load = require "cleave.data.load"
local loading = require "spec.support.loading"

local rows_of, refuses = loading.rows_of, loading.refuses
local with_data = helpers.with_data(it, pending)

describe("a table's first lines", function()
  it("are not a title because an odd value follows", function()
    for _, options in ipairs { {}, { header = true } } do
      for _, odd in ipairs { "<5", "pending" } do
        local data =
          loading.text((",dose,age,y\n0,%s,0.7,no\n1,7,0.2,yes\n2,9,0.4,no\n"):format(odd), options)
        assert.same({ 3, { "column 1", "dose", "age" } }, { #data, data.features })
      end
    end
    assert.same({ "column 1", "column 2" }, loading.text(",,y\n1,2,p\n3,4,q\n", { header = true }).features)
  end)

  it("are not a header or units because they hold an odd value", function()
    for content, cell in pairs {
      ["<5,0.7,no\n7,0.2,yes\n9,0.4,no\n"] = "<5",
      ["n.d.,0.7,no\n7,0.2,yes\n9,0.4,no\n"] = "n.d.",
      ["dose,state,y\n<5,pending,no\n7,1,yes\n9,2,no\n"] = "<5",
      ["dose,state,y\nlow,pending,no\n7,1,yes\n9,2,no\n"] = "low",
    } do
      local data, notices = loading.text(content)
      assert.same({ 3, cell }, { #data, data:row(1)[1] })
      assert.matches(cell, notices, 1, true)
    end
  end)

  it("draw a notice that names `header` where they can be read either way", function()
    for _, content in ipairs {
      "id,400,410\n1,2,3\n4,5,6\n",
      "400,410,y\n1,1,p\n2,2,p\n8,8,q\n9,9,q\n",
      "0,1,2\n5,3,8\n4,4,1\n",
    } do
      assert.matches("took line 1 as .*header = ", (select(2, loading.text(content))))
    end
  end)

  it("are a header though its last columns have no names and few values", function()
    local content = "v1,v2,,\nham,see you,,\nspam,win,now,\nham,call me,,\n"
    assert.same({ "v2", "column 3" }, loading.text(content, { target = 1 }).features)
    local late = loading.text("a,y,,\n" .. ("1,p,,\n"):rep(300) .. "2,q,,x\n", { target = "y" })
    assert.same({ 301, { "a", "column 3", "column 4" } }, { #late, late.features })
  end)

  it("may leave out the name above R's row names", function()
    local data, notices = loading.text '"a" "b" "y"\n"s1" 1 2 "p"\n"s2" 8 9 "q"\n'
    assert.same({ { "s1", 1, 2, "p" }, { "s2", 8, 9, "q" } }, loading.rows(data))
    assert.same({ { "column 1", "a", "b" }, { "id" } }, { data.features, data.schema.kinds })
    assert.matches("names of the rows", notices)
    assert.equal("y", loading.text("a\tb\ty\ns1\t1\t2\tp\ns2\t8\t9\tq\n").target)
    assert.same({ "name", "a" }, loading.text("My title\nname a y\ns1 1 2\ns2 8 9\ns3 4 4\n").features)
    refuses("a,b\n7,2,x\n3,4,y\n", nil, "line 2", "3 columns")
  end)
end)

describe("a table's lines", function()
  it("may be set apart by both blanks and tabs, beside quotes", function()
    assert.same(
      { { 18, 8, 307, "ford a" }, { 15, 6, 350, "fiat b" } },
      rows_of '18.0   8   307.0\t"ford a"\n15.0   6   350.0\t"fiat b"\n'
    )
    assert.same({ { "5 7", 1 }, { "6 8", 2 } }, rows_of "cell\ty\n5 7\t1\n6 8\t2\n")
  end)

  it("are not joined by quotes in silence", function()
    local content = 'n\ta\ty\n"big\t1\tp\nx\t2\tp\n3"\t8\tq\nx\t9\tq\n'
    assert.matches("line 2: .*quote = false", (select(2, loading.text(content))))
    assert.same({ '"big', "x", '3"' }, loading.text(content, { quote = false }).schema.categories[1])
    refuses('n\ty\n"big\t1\nx\t2\n', nil, "line 2", "quote = false")
  end)

  it("draw no notice for a rare number among texts", function()
    assert.equal("", (select(2, loading.text("n,note,y\n" .. ("1,hello,p\n"):rep(30) .. "2,645,p\n"))))
  end)

  it("may have a cell that only begins with a quoted word", function()
    assert.same({ { '"x" brand', "z", 1 } }, rows_of 'n\tm\ty\n"x" brand\t"z"\t1\n')
    assert.same({ { 1, '"x" brand' }, { 2, 'a "b" c, d' } }, rows_of 'n,y\n1,"x" brand\n2,"a "b" c, d"\n')
  end)

  it("are named in a notice if they are empty, unless they are blank and last", function()
    assert.matches("skipped the empty lines 3, 5", (select(2, loading.text "a,y\n1,p\n,\n2,q\n\n3,p\n")))
    assert.equal("", (select(2, loading.text "a,y\n1,p\n2,q\n\n\n")))
  end)
end)

describe("a table's labels", function()
  it("stay apart if they differ in the file, or draw a notice", function()
    assert.same({ "1.1", "1.10" }, loading.text("a,y\n1,1.1\n2,1.10\n", { task = "classification" }).y)
    local large = { "9007199254740992", "9007199254740993" }
    assert.same(large, loading.text(("a,y\n1,%s\n2,%s\n"):format(table.unpack(large))).y)
    local data, notices = loading.text "a,y\n1,1\n2,01\n3,2\n"
    assert.same({ 1, 1, 2 }, data.y)
    assert.matches('"1" and "01" .* categorical', notices)
  end)

  it("draw a notice that names `task` if fractions that differ in the file are one number", function()
    local sections = "a,y\n1,1.1\n2,\n3,1.2\n4,1.10\n"
    local data, notices = loading.text(sections)
    assert.same({ "regression", 1.1 }, { data.task, data.y[4] })
    assert.matches('"1.1" and "1.10" .* task = "classification"', notices)
    assert.equal("", (select(2, loading.text(sections, { task = "regression" }))))
    assert.equal("", (select(2, loading.text "a,y\n1,1.10\n5,2\n3,2.0\n4,1.10\n")))
  end)

  it("keep their spelling in the dialect", function()
    local data = loading.text "a,y\n1,01\n2,+2\n3,3\n"
    assert.same({ { 1, 2, 3 }, { "01", "+2" } }, { data.y, load.spellings(data.schema) })
  end)

  it("draw a notice if they are all blank", function()
    assert.matches("target.* blank in 2 of 2 rows", (select(2, loading.text "a,y\n1,\n2,\n")))
  end)

  it("are not looked for under a far-fetched name", function()
    refuses("mass,kind\n1,a\n", { target = "price" }, 'there are "mass", "kind"')
  end)
end)

describe("the options of a table", function()
  it("name the columns", function()
    local data = loading.text("ham\thello\nspam\twin\n", { names = { "label", "text" }, target = "label" })
    assert.same({ { "text" }, { "ham", "spam" } }, { data.features, data.y })
    assert.same({ "p" }, loading.text("a,b\n1,2\n", { names = { "p", "q" }, header = true }).features)
    refuses("1,2,3\n", { names = { "p", "q" } }, "3 columns", "`names` has 2")
  end)

  it("take weights and groups from columns", function()
    local data = loading.text("a,y,w,g\n1,p,2,u\n2,q,0.5,v\n", { weights = "w", groups = 4 })
    assert.same(
      { { "a" }, "y", { 2, 0.5 }, { "u", "v" } },
      { data.features, data.target, data.weights, data.groups }
    )
    refuses("a,w,y\n1,-2,p\n", { weights = "w" }, "row 1", "weights")
    refuses("a,w,y\n1,2,p\n1,x,p\n", { weights = "w" }, "line 3", "weight")
    refuses("a,g,y\n1,u,p\n1,,p\n", { groups = "g" }, "row 2", "groups")
  end)

  it("take ~/ as the home folder", function()
    local folder, name = helpers.temporary("home.csv", "a,y\n1,p\n"):match "(.*)/(.*)"
    local script = ('cleave.load("~/%s"):save "~/copy.csv" print(#cleave.load "~/copy.csv")'):format(name)
    assert.equal(
      "1\n",
      helpers.run({ "env", "HOME=" .. folder, helpers.build .. "/cleave", "-e", script }).out
    )
  end)
end)

describe("a dialect", function()
  local function read_like(trained, options, content, new_options)
    local schema, rows = loading.text(trained, options).schema, {}
    assert.is_true(dialect.is_valid(schema.dialect))
    local notices = helpers.notices(function()
      load.each_batch(helpers.temporary("new.txt", content), new_options or {}, schema, function(batch)
        table.move(loading.rows(batch), 1, #batch, #rows + 1, rows)
      end)
    end)
    return rows, notices
  end

  it("finds a header of numbers in a new file", function()
    assert.same(
      { { 1, 1 }, { 9, 9 } },
      (read_like("400,410,y\n1,1,p\n", { target = "y" }, "400,410\n1,1\n9,9\n"))
    )
    assert.same({ { 5, 6 } }, (read_like("0,1,2\n7,8,9\n", { header = true }, "1;0\n6;5\n")))
  end)

  it(
    "carries the missing marks, the decimal mark, the encoding and the quotes, unless others are given",
    function()
      local trained, options =
        'a;b;y\n1,5;"caf\233;p\n', { missing = -999, encoding = "latin1", quote = false }
      assert.same(
        { { "?", '"café' }, { 1.234, "x" } },
        (read_like(trained, options, 'a;b\n-999;"caf\233\n1,234;x\n'))
      )
      assert.same(
        { { -999, "x" } },
        (read_like(trained, options, 'a,b\n-999,"x"\n', { missing = 0, quote = true }))
      )
    end
  )

  it("gives a row for each row of empty cells, and names each blank line", function()
    local rows, notices = read_like("a,b,y\n1,2,p\n", nil, "a,b\n1,1\n,\n\n9,9\n")
    assert.same({ { 1, 1 }, { "?", "?" }, { 9, 9 } }, rows)
    assert.matches("empty line 4", notices)
  end)

  it("keeps a lone column of text whole", function()
    local rows = read_like(
      "ham\thi there\nham\tbye\n",
      { target = 1 },
      "win now, free\ncall me, ok\n",
      { header = false }
    )
    assert.same({ { "win now, free" }, { "call me, ok" } }, rows)
    local trained = "label,message\nham,hi there\nham,bye\n"
    rows = read_like(trained, { target = "label" }, "message\nyour free prize\ndinner at home, ok\n")
    assert.same({ { "your free prize" }, { "dinner at home, ok" } }, rows)
    assert.same({ { "a b" } }, (read_like(trained, { target = "label" }, "id;message\n1;a b\n")))
  end)

  it("lets a file with no header have just the columns that the model uses", function()
    local schema, rows = loading.text("note,a,b,y\nu,1,2,p\n").schema, nil
    schema.unused = { true }
    load.each_batch(helpers.temporary("new.txt", "5,6\n"), {}, schema, function(batch)
      rows = { batch.features, loading.rows(batch) }
    end)
    assert.same({ { "a", "b" }, { { 5, 6 } } }, rows)
  end)

  it("holds every chunk to the layout of the first", function()
    local path = helpers.temporary("chunks.csv", "a,b,y\n1,u,0.5\n2,v,1\n3,7,2\n4,8,3\nx,u,1\n")
    local read, _ <close> = formats.open(nil, path, {})
    assert.same({ { 1, "u", 0.5 }, { 2, "v", 1 } }, loading.rows(read(1, 2)))
    local second = read(1, 2)
    assert.same({ { { 3, "7", 2 }, { 4, "8", 3 } }, "regression" }, { loading.rows(second), second.task })
    helpers.raises(function()
      read(1, 2)
    end, "line 6", "rows before")
  end)

  it("is refused if it is not plain data of the right types", function()
    for _, value in ipairs { 1, { quote = 1 }, { missing = { 1 } }, { separator = '"' }, { other = true } } do
      assert.is_false(dialect.is_valid(value))
    end
  end)
end)

describe("a random table in a random dialect", function()
  -- stylua: ignore
  local TEXTS = {
    "plain", "two words", "a,b", "a;b", "a|b", "tab\there", 'say "hi"', '"x" brand', '5" disk', "line\nbreak",
    "it's", "好瓜", "#tag", "=1+1", "back\\slash",
  }
  local random = require("cleave.native").random(7)
  local function pick(list)
    return list[random:integer(1, #list)]
  end

  local function draw_rows()
    local numeric, rows = { true }, {}
    for j = 2, random:integer(2, 6) do
      table.insert(numeric, random:integer(1, j), pick { true, false })
    end
    for i = 1, random:integer(4, 30) do
      rows[i] = {}
      for j, is_numeric in ipairs(numeric) do
        rows[i][j] = is_numeric and random:integer(-40000, 40000) / 4 or pick(TEXTS)
      end
      rows[i][i > 1 and i % 3 == 0 and random:integer(1, #numeric) or 0] = "?"
      rows[i][0] = nil
    end
    return rows
  end

  local function write(rows, style)
    local lines = { style.title }
    for i = style.names and 0 or 1, #rows do
      local cells = {}
      for j, value in ipairs(rows[i] or style.names) do
        local cell = type(value) == "number" and ("%.2f"):format(value):gsub("%.", style.decimal) or value
        cell = cell == "?" and style.missing or cell
        local quoted = style.quote_all or cell == "" and style.separator == " " or cell:find '[ \t\n",;|]'
        cells[j] = quoted and '"' .. cell:gsub('"', '""') .. '"' or cell
      end
      lines[#lines + 1] = table.concat(cells, style.separator) .. style.tail
    end
    return style.mark .. table.concat(lines, style.line_end) .. pick { "", style.line_end }
  end

  it("reads back as it was written, whether the dialect is given or not", function()
    for _ = 1, 200 do
      local rows, separator = draw_rows(), pick { ",", ";", "\t", "|", " " }
      local names = { "first", "b c", "d,e", "größe", 'the "f"', "last" }
      local style = {
        separator = separator,
        decimal = pick { ".", "," },
        names = pick { false, table.move(names, 1, #rows[1], 1, {}) },
        title = pick { false, false, "Report", "# made today by a program of our own" } or nil,
        missing = pick { "", "NA", "null" },
        quote_all = pick { true, false },
        tail = pick { "", "", separator },
        mark = pick { "", "\u{FEFF}" },
        line_end = pick { "\n", "\r\n", "\r" },
      }
      local content = write(rows, style)
      local given = { separator = separator, decimal = style.decimal, skip = style.title and 1 or 0 }
      given.header = style.names ~= false
      for _, options in ipairs { given, {} } do
        options.target = false
        local data = loading.text(content, options)
        assert.same(rows, loading.rows(data), content)
        assert.same(style.names or nil, data.schema.names, content)
      end
    end
  end)
end)

describe("public tables with awkward tops", function()
  with_data("have their published shapes", function(folder)
    for name, shape in pairs {
      ["csv/auto-mpg.data"] = { 398, 9 },
      ["text/r8_test.txt"] = { 2189, 2 },
      ["text/spam.csv"] = { 5572, 5, "latin1" },
    } do
      local _, data = helpers.notices(function()
        return cleave.load(folder .. "/" .. name, { target = false, encoding = shape[3] })
      end)
      assert.same({ shape[1], shape[2] }, { #data, #data.features }, name)
    end
  end)
end)
