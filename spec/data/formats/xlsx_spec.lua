local helpers = require "spec.support.helpers"
local loading = require "spec.support.loading"
local packing = require "spec.support.packing"

local refuses, rows_of = loading.refuses, loading.rows_of

local CSV = [[
day,moment,clock,note,paid,y
2024-02-29,2024-02-29 23:59:59,06:30:00,"a, ""b""
c",TRUE,1.1
1999-12-31,2000-01-01 00:00:00,00:00:01,好瓜 & <é>,FALSE,0.3
1904-01-02,,,,TRUE,-3
]]

local function fixture(name)
  return helpers.read("spec/data/formats/files/" .. name)
end

-- The least that a workbook needs, around a sheet's rows.
local function workbook(rows, strings, prologue)
  return packing.archive {
    ["xl/workbook.xml"] = '<workbook><sheets><sheet name="S" r:id="a"/></sheets></workbook>',
    ["xl/_rels/workbook.xml.rels"] = [[<Relationships>
      <Relationship Id="a" Type="r/worksheet" Target="/xl/s.xml"/>
      <Relationship Id="b" Type="r/sharedStrings" Target="t.xml"/>
      <Relationship Id="c" Type="r/styles" Target="f.xml"/></Relationships>]],
    ["xl/f.xml"] = [[<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[h]:mm"/></numFmts>
      <cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>]],
    ["xl/t.xml"] = "<sst>" .. (strings or "") .. "</sst>",
    ["xl/s.xml"] = (prologue or "") .. "<x:worksheet><x:sheetData>" .. rows .. "</x:sheetData></x:worksheet>",
  }
end

describe("a workbook", function()
  it("gives what the same table gives as CSV, whoever wrote it", function()
    for _, name in ipairs { "openpyxl.xlsx", "shared.xlsx", "inline_1904.xlsx" } do
      local data, notices = loading.text(fixture(name))
      assert.same(rows_of(CSV), loading.rows(data), name)
      assert.same({ "day", "moment", "clock", "note", "paid" }, data.features)
      assert.matches("the option `sheet` chooses among", notices)
    end
  end)

  it("is read for a model whatever quoting the model's own file had", function()
    local schema = loading.text("note\ty\nx\t1\nz\t2\n", { quote = false }).schema
    require("cleave.data.load").each_batch(
      "spec/data/formats/files/openpyxl.xlsx",
      { sheet = 1 },
      schema,
      function(batch)
        assert.equal('a, "b"\nc', batch:row(1)[1])
      end
    )
  end)

  it("has its sheets by name or position", function()
    local book = fixture "shared.xlsx"
    assert.same(rows_of(book, { sheet = "Sums" }), rows_of(book, { sheet = 3 }))
    refuses(book, { sheet = "Nope" }, 'no sheet "Nope"; it has "Empty", "Data", "Sums"')
    refuses(book, { sheet = "Empty" }, "no rows")
  end)

  it("gives a formula's stored value, and tells of those that have none", function()
    local data, notices = loading.text(fixture "shared.xlsx", { sheet = "Sums" })
    assert.same({ { 2, 0.5, "p" }, { 0, "?", "q" } }, loading.rows(data))
    assert.matches("1 cell with an error.*B3", notices)
    data, notices = loading.text(fixture "openpyxl.xlsx", { sheet = "Sums" })
    assert.same({ 1, "?", 5 }, loading.rows(data)[1])
    assert.matches("1 formula with no stored value.*B2", notices)
  end)

  it("joins a text's runs, without phonetic guides or escapes", function()
    local strings = "<si><r><t>東</t></r><r><t>京_x00E9__x005F_x000D_</t></r><rPh><t>トウ</t></rPh></si>"
    local book = workbook('<row><c t="s"><v>0</v></c><c><v>1</v></c></row>', strings)
    assert.same({ { "東京é_x000D_", 1 } }, rows_of(book, { header = false }))
  end)

  it("counts days as Excel does around its false leap day, and keeps a duration a number", function()
    local rows = ('<row><c s="1"><v>%s</v></c><c s="2"><v>1.5</v></c></row>')
      :rep(3)
      :format(59, 61, 45000.500001)
    assert.same(
      { { "1900-02-28", 1.5 }, { "1900-03-01", 1.5 }, { "2023-03-15 12:00:00.086", 1.5 } },
      rows_of(workbook(rows), { header = false })
    )
  end)

  it("is refused if it is damaged or hostile", function()
    refuses(workbook '<row><c t="s"><v>7</v></c></row>', nil, "a text that the workbook lacks")
    refuses(workbook '<row r="2"/><row r="1"/>', nil, "out of order")
    refuses(workbook '<row><c r="ZZZZ1"><v>1</v></c></row>', nil, "outside the sheet")
    refuses(workbook "<row><c>", nil, "XML is damaged")
    refuses(workbook(("<a>"):rep(100)), nil, "64 levels")
    refuses(workbook("", nil, '<!DOCTYPE a [<!ENTITY b "c">]>'), nil, "DTD")
    local long = "<si><t>" .. ("long "):rep(100000) .. "</t></si>"
    refuses(workbook(('<row><c t="s"><v>0</v></c></row>'):rep(10000), long), nil, "250 times")
  end)
end)
