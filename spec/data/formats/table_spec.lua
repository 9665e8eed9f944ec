local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local loading = require "spec.support.loading"

local rows_of, refuses = loading.rows_of, loading.refuses
local with_data = helpers.with_data(it, pending)

local PLAIN = "kind,length,mass,label\nred,1.5,3750,a\nblue,NA,12,b\nred,-2.25,4,a\n"
local PLAIN_ROWS = { { "red", 1.5, 3750, "a" }, { "blue", "?", 12, "b" }, { "red", -2.25, 4, "a" } }

local function numbered(count, line)
  local lines = {}
  for i = 1, count do
    lines[i] = line(i) .. "\n"
  end
  return table.concat(lines)
end

describe("a table's layout", function()
  for name, content in pairs {
    ["plain text"] = PLAIN,
    ["a byte-order mark and CRLF"] = "\u{FEFF}" .. PLAIN:gsub("\n", "\r\n"),
    ["CR alone"] = PLAIN:gsub("\n", "\r"),
    ["no last line end"] = PLAIN:sub(1, -2),
    ["tabs"] = PLAIN:gsub(",", "\t"),
    ["bars"] = PLAIN:gsub(",", "|"),
    ["runs of blanks"] = PLAIN:gsub(",", " \t "),
    ["blanks and quotes"] = PLAIN:gsub("[^,\n]+", '"%0"'):gsub(",", "  "),
    ["semicolons and decimal commas"] = PLAIN:gsub(",", ";"):gsub("%.", ","),
    ["quoted decimal commas"] = PLAIN:gsub("(%-?%d)%.(%d+)", '"%1,%2"'),
    ["blanks around cells"] = PLAIN:gsub(",", " , "),
    ["every cell quoted"] = PLAIN:gsub("[^,\n]+", '"%0"'),
    ["a separator at each line's end"] = PLAIN:gsub("\n", ",\n"),
    ["empty rows"] = "\n" .. PLAIN:gsub("a\n", 'a\n  \n,,,\n"",""\n'),
    ["a title"] = "Report for May, final\n\n" .. PLAIN,
    ["a padded title"] = "Report,,,\nYear,2020,,\n,,,\n" .. PLAIN,
    ["group names above the header"] = ",Sizes,,Outcome\n" .. PLAIN,
    ["comments"] = "# Exported: today\n# a, b, c, d\n" .. PLAIN,
    ["a header that is a comment"] = "# " .. PLAIN,
    ["a sep= line"] = "sep=:\n" .. PLAIN:gsub(",", ":"),
    ["a row of units"] = PLAIN:gsub("\n", "\n,mm,g,\n", 1),
    ["a long block of comments"] = ("# a note, or two\n"):rep(700) .. PLAIN,
    ["a Markdown fence"] = "```csv\n" .. PLAIN .. "```\n",
    ["a missing mark in another case"] = PLAIN:gsub("NA", "n/A"),
    ["a thousands separator"] = PLAIN:gsub("3750", '"3,750"'),
    ["a typeset minus and a narrow space"] = PLAIN:gsub("%-", "\u{2212}"):gsub("3750", "3\u{202F}750"),
  } do
    it("is the same with " .. name, function()
      local data = loading.text(content)
      assert.same({ "kind", "length", "mass" }, data.features)
      assert.same(PLAIN_ROWS, loading.rows(data))
    end)
  end

  it("shows when the dataset prints, and skipping a title is told", function()
    local data, notices = loading.text "Title\na;b;y\n1,5;2;x\n2,5;3;z\n"
    assert.same({ { 1.5, 2, "x" }, { 2.5, 3, "z" } }, loading.rows(data))
    assert.matches("separated by semicolons, header on line 2, decimal comma", tostring(data))
    assert.matches("skipped the title above line 2", notices)
  end)

  it("yields to the options", function()
    assert.same({ { "1,5", "x" } }, rows_of("1,5;x\n", { separator = ";", decimal = ".", header = false }))
    assert.same({ "1" }, loading.text("1,2\n3,4\n", { header = true }).features)
    assert.same({ { 5, 6 } }, rows_of("1,2\n3,4\n5,6\n", { skip = 2 }))
  end)

  it("has no header where the first row is like the others", function()
    assert.equal(3, #loading.text "1,2,3\n4,5,6\n7,8,9\n")
    assert.equal(3, #loading.text "red,a\nblue,b\ngreen,a\n")
    assert.equal(2, #loading.text "blue,b\npink,a\n")
    assert.same({ { 1.5, 2.5 }, { 3.5, 4.5 } }, rows_of "1,5;2,5\n3,5;4,5\n")
    assert.same({ { 5, "?", "?" }, { 1, 2, 3 }, { 4, 5, 6 } }, rows_of "5,,\n1,2,3\n4,5,6\n")
  end)

  it("has a header of words above words, or of years above numbers, and says that it guessed", function()
    local data, notices = loading.text "colour,size\nred,big\nblue,small\nred,small\n"
    assert.same({ "colour" }, data.features)
    assert.matches("header = false", notices)
    data = loading.text("town,2019,2020,2021\n" .. ("Oslo,5,3,8\n"):rep(20))
    assert.same({ "town", "2019", "2020" }, data.features)
  end)

  it("names columns that have no name or the same one", function()
    assert.same({ "column 1", "a", "a (2)" }, loading.text(",a,a,y\n0,1,2,3\n").features)
    assert.same({ "column 1", "a" }, loading.text('"a" "y"\n"1" 5 6\n"2" 7 8\n').features)
  end)

  it("keeps rows that only begin like a comment, and points out a row of totals", function()
    assert.same({ { "#f00", 1 }, { "#0f0", 2 } }, rows_of "colour;y\n#f00;1\n#0f0;2\n")
    assert.matches('"Total" is read as data', (select(2, loading.text "town,y\nOslo,1\nRome,2\nTotal,3\n")))
  end)

  it("may be one column", function()
    assert.same({ { "New York" }, { "Oslo" }, { "Rome" } }, rows_of "name\nNew York\nOslo\nRome\n")
    assert.same({ { 1 }, { 2 } }, rows_of "1\n2\n")
  end)

  it("refuses a ragged row by its line", function()
    refuses("1,2,a\n3,b\n", nil, "line 2", "2 columns")
    refuses("3,b\n1,2,a\n4,5,a\n", nil, "line 2")
    refuses('a,b\n"x\ny",1\n\nz,2,3\n', nil, "line 5", "3 columns")
  end)

  it("refuses a quote that is not closed, rather than join rows", function()
    refuses('a,b\n"x,1\ny,2\n', nil, "line 2", "quote")
    refuses('a,b\n"x,1\n"y",2\nz,3\n', nil, "line 2", "quote")
    assert.same({ { '5" disk', "a,b", 1 } }, rows_of 'p,q,y\n5" disk,"a,b",1\n')
  end)

  it("refuses a file with no rows", function()
    refuses("", nil, "empty")
    refuses("\n,,\n", nil, "no rows")
    refuses("species,island\n", nil, "no rows")
  end)
end)

describe("a table's cells", function()
  it("are the nearest doubles", function()
    local random = require("cleave.native").random(1)
    local texts = {
      "9007199254740993",
      "1e23",
      "4.9e-324",
      "2.4703282292062327e-324",
      "1.7976931348623157e308",
      "9007199254740993.0000000000000000001",
      "0.000000000000000000000123",
      "4503599627370497.5",
      ".5",
      "5.",
      "+1E+2",
    }
    for i = 1, 6000 do
      local value = random:normal()
        * 10.0 ^ (i % 5 == 0 and random:integer(-300, 300) or random:integer(-12, 18))
      texts[#texts + 1] = ("%%.%dg"):format(random:integer(1, 21)):format(value)
    end
    local values = loading.text(table.concat(texts, "\n")).x:column(1)
    for i, text in ipairs(texts) do
      if values[i] ~= tonumber(text:find "[.eE]" and text or text .. ".0") then
        error(("%s was read as %a"):format(text, values[i]))
      end
    end
    assert.equal(#texts, #values)
  end)

  it("are text if any other character stands among a fraction's digits", function()
    local digits = "1234567890123"
    for at = 1, #digits do
      for _, stray in ipairs { "/", ":", "?", "é" } do
        local text = "0." .. digits:sub(1, at - 1) .. stray .. digits:sub(at)
        assert.same({ text }, loading.text("a\n" .. text, { header = true, target = false }):column "a")
      end
    end
  end)

  it("ask for `decimal` where a comma could mean either", function()
    local content = "a;y\n1,234;x\n5,678;z\n"
    refuses(content, nil, "line 2", '"1,234"', "decimal")
    assert.equal(1.234, rows_of(content, { decimal = "," })[1][1])
    assert.equal(1234, rows_of(content, { decimal = "." })[1][1])
    assert.same({ { 1234, 1234.5 }, { 5, 0.5 } }, rows_of "a;y\n1.234;1.234,5\n5;0,5\n")
  end)

  it("may show their decimal comma only after the sample", function()
    assert.same({ 2.5, "z" }, rows_of("a;y\n" .. ("1;x\n"):rep(200) .. "2,5;z\n")[201])
  end)

  it("refuse a stray text among numbers, and the named options settle it", function()
    local content = "a,b,y\n1,2,x\n3,12x,z\n4,5,x\n"
    refuses(content, nil, "line 3", 'column 2 ("b")', 'missing = { "12x" }', 'categorical = { "b" }')
    assert.equal("?", rows_of(content, { missing = { "12x" } })[2][2])
    assert.equal("2", rows_of(content, { categorical = { "b" } })[1][2])
    refuses("12x,1\n2,3\n4,5\n", nil, "line 1")
    refuses("a,y\n" .. ("1,2\n"):rep(60) .. "oops,1\nagain,2\n", nil, "line 62")
  end)

  it("are text, with a notice, where a column is more mixed", function()
    local data, notices = loading.text "ticket,price,y\n113,$5,a\nPC 17,€6,b\nA/5,£7,a\n"
    assert.same({ "113", "$5", "a" }, loading.rows(data)[1])
    assert.matches("ticket.*read as text\n.*price.*read as text", notices)
  end)

  it("may carry a currency or percent sign", function()
    local data, notices = loading.text 'price,share,y\n"$1,200.50",5%,$1\n-$3,-6.5 %,$ 2\n0,,$-3\n'
    assert.same({ { 1200.5, 5, 1 }, { -3, -6.5, 2 }, { 0, "?", -3 } }, loading.rows(data))
    assert.matches("price.*without its %$ sign\n.*share.*without its %% sign", notices)
    assert.same({ { 1200.5, "a" }, { -2.25, "b" } }, rows_of "cost;y\n1.200,50 €;a\n-2,25\u{A0}€;b\n")
    assert.same({ { 1, 2 }, { 3, 4 } }, rows_of "$1,2\n$3,4\n")
    assert.same({ "5%", "95%" }, loading.text("5%,95%,7%\n1,2,3\n4,5,6\n").features)
    refuses("cost,y\n$1,a\n$2,b\n$3,a\n€4,b\n", nil, "line 5", "€4")
  end)

  it("may be written as in accounts", function()
    local dollars = 'cost,y\n($2.50),a\n $-   ,b\n" $(1,200.00)",a\n $3.00 ,b\n(4),a\n-,b\n'
    assert.same(
      { { -2.5, "a" }, { 0, "b" }, { -1200, "a" }, { 3, "b" }, { -4, "a" }, { "?", "b" } },
      rows_of(dollars)
    )
    assert.same(
      { { 0, "a" }, { -2.5, "b" }, { 1, "a" } },
      rows_of "cost;y\n -   € ;a\n(2,50 €);b\n1,00 €;a\n"
    )
  end)

  it("are missing by the usual marks, or by those given", function()
    local content = "n,code,y\n1,NA,a\n-,none,b\n-999.0,x,\nNULL,?,a\n"
    assert.same(
      { { 1, "?", "a" }, { "?", "none", "b" }, { -999, "x", "?" }, { "?", "?", "a" } },
      rows_of(content)
    )
    local rows = rows_of(content, { missing = { -999, "X" } })
    assert.same({ { 1, "NA", "a" }, { "?", "?", "?" } }, { rows[1], rows[3] })
  end)

  it("are one category however a word is typed, unless asked for as written", function()
    local content = "place,unit,y\nCafé,Co,1\nCafe\u{301},CO,1\nCAFÉ,Co,2\nＣafé.,Co,2\n"
    local data, notices = loading.text(content)
    assert.same({ { "Café" }, { "Co", "CO" } }, data.schema.categories)
    assert.matches('read "CAFÉ" as "Café"', notices)
    assert.equal(3, #loading.text(content, { categorical = "place" }).schema.categories[1])
    assert.matches('"Co" and "CO" are kept apart', notices)
  end)

  it("are one category however a short answer is typed", function()
    local data = loading.text "sex,paid,y\nm,no,1\nM,NO,1\nm,no,2\nF,yes,2\nf,No,2\nF,yes,1\n"
    assert.same({ { "m", "F" }, { "no", "yes" } }, data.schema.categories)
    assert.same({ { "Δ", "δ" } }, loading.text("sign,y\nΔ,1\nδ,2\nΔ,1\n").schema.categories)
  end)

  it("give hints of IDs, dates and free text", function()
    local data, notices = loading.text("编号,code,day,note,age,y\n" .. numbered(30, function(i)
      return ("%d,K%d,2020-01-%02d,said %d things,%d,%d"):format(i, i, i, i, i, i % 2)
    end))
    assert.same({ "id", "id", "date", "text" }, data.schema.kinds)
    assert.matches('"编号" looks like a row number', notices)
  end)

  it("are the same on any number of threads, as is the fault that is reported", function()
    local content = numbered(12000, function(i)
      return (i .. ".5,"):rep(49) .. i % 3
    end)
    local threads = cleave.threads()
    finally(function()
      cleave.threads(threads)
    end)
    for _, count in ipairs { 1, 3 } do
      cleave.threads(count)
      assert.equal(49 * (12000 * 12001 / 2 + 6000), loading.text(content).x:sum())
      refuses(content:gsub("\n5000%.5,", "\n"):gsub("\n11000%.5,", "\n"), nil, "line 5000")
      refuses(content:gsub("\n5000%.5,", "\nx,"):gsub("\n11000%.5,", "\ny,"), nil, "line 5000")
    end
  end)

  it("are refused past the limits", function()
    refuses("a,b\n1," .. ("x"):rep((1 << 20) + 1) .. "\n", nil, "line 2", "limit of 1048576 bytes")
    refuses(("1,"):rep(1000000) .. "1\n", nil, "limit of 1000000 columns")
  end)
end)

describe("public tables", function()
  with_data("give csv-spectrum's JSON values", function(folder)
    local count = 0
    for name in helpers.run({ "ls", folder .. "/csv-spectrum/csvs" }).out:gmatch "(%S+)%.csv" do
      local data = cleave.load(
        ("%s/csv-spectrum/csvs/%s.csv"):format(folder, name),
        { target = false, categorical = true, header = true }
      )
      local expected =
        require("dkjson").decode(helpers.read(("%s/csv-spectrum/json/%s.json"):format(folder, name)))
      local actual = {}
      for i, row in ipairs(loading.rows(data)) do
        actual[i] = {}
        for j, feature in ipairs(data.features) do
          actual[i][feature] = row[j] == "?" and "" or row[j]
        end
      end
      assert.same(expected[1] and expected or { expected }, actual, name)
      count = count + 1
    end
    assert.equal(11, count)
  end)

  with_data("have their published shapes", function(folder)
    for name, shape in pairs {
      ["adult.data"] = { 32561, 14 },
      ["housing.data"] = { 506, 13 },
      ["penguins_raw.csv"] = { 344, 16 },
      ["titanic_train.csv"] = { 891, 11 },
      ["watermelon3.0alpha.txt"] = { 17, 2 },
      ["winequality-red.csv"] = { 1599, 11 },
    } do
      local _, data = helpers.notices(function()
        return cleave.load(folder .. "/csv/" .. name)
      end)
      assert.same(shape, { #data, #data.features }, name)
    end
  end)

  with_data("may have Chinese names after a byte-order mark", function(folder)
    local notices, data = helpers.notices(function()
      return cleave.load(folder .. "/csv/watermelon3.0.csv", { target = "好瓜" })
    end)
    assert.same({ 17, "编号", "是" }, { #data, data.features[1], data.y[1] })
    assert.matches('"编号" looks like a row number', notices)
  end)
end)
