local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local loading = require "spec.support.loading"
local packing = require "spec.support.packing"

local ONE =
  [[CREATE TABLE "my ""t"(a REAL, c TEXT, y); INSERT INTO "my ""t" VALUES (0.1, 'x,y', 1), (NULL, 'z', 2);]]
local ROWS = { { 0.1, "x,y", 1 }, { "?", "z", 2 } }

local function database(script)
  local path = helpers.temporary "odd ?#%41.db"
  assert.equal(0, helpers.run({ "sqlite3", path }, script).status)
  return path
end

describe("an SQLite file", function()
  it("gives its only table, also when packed, and leaves no file behind", function()
    for _, mode in ipairs { "DELETE", "WAL" } do
      local path = database(("PRAGMA journal_mode = %s; %s"):format(mode, ONE))
      assert.same(ROWS, loading.rows(cleave.load(path)))
      assert.same(ROWS, loading.rows_of(packing.compressed("xz", helpers.read(path))))
      assert.is_nil(io.open(path .. "-wal"))
    end
  end)

  it("includes the rows that a running writer has in its log", function()
    local path = database("PRAGMA journal_mode = WAL;" .. ONE)
    local writer <close> = require("cleave.native").open_database(path)
    assert(writer:query [[INSERT INTO "my ""t" VALUES (3, 'w', 3)]])
    assert.equal(3, #cleave.load(path))
  end)

  it("asks for `query` among several tables, which is a name or a SELECT", function()
    local path = database(ONE .. "CREATE TABLE u(y, b); INSERT INTO u VALUES (2, 'two');")
    helpers.raises(function()
      cleave.load(path)
    end, "several tables", '"u"')
    assert.same({ { 2, "two" } }, loading.rows(cleave.load(path, { query = "u" })))
    local joined = cleave.load(path, { query = [[SELECT b, c FROM u JOIN "my ""t" USING (y)]], target = "b" })
    assert.same({ { "z", "two" } }, loading.rows(joined))
  end)

  it("is never changed, and is refused if it is damaged or holds BLOBs", function()
    local path = database "CREATE TABLE t(a, b); INSERT INTO t VALUES (1, x'00');"
    local bytes = helpers.read(path)
    helpers.raises(function()
      cleave.load(path, { query = "DELETE FROM t RETURNING a" })
    end, "can only read")
    assert.equal(bytes, helpers.read(path))
    loading.refuses(bytes, nil, "column 2 holds a BLOB")
    loading.refuses(bytes:sub(1, 4200), nil, "cut short")
    loading.refuses(bytes:sub(1, 4096), nil, "malformed")
  end)
end)
