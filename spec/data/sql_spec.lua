local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local loading = require "spec.support.loading"

local rows = loading.rows

local people = loading.text "age,town,paid\n30,Graz,yes\n,Linz,no\n45,Graz,no\n7,,yes\n"

local function answer(query, options)
  return rows(cleave.sql(query, { people = people }, options))
end

describe("cleave.sql", function()
  it("sees features and the target, with NULL for what is missing", function()
    assert.same(rows(people), answer "SELECT * FROM people")
    assert.same({ { 4, 3, 3 } }, answer "SELECT count(*), count(age), count(town) FROM people")
    assert.same({ { 3.5 } }, answer "SELECT age / 2 FROM people WHERE rowid = 4; -- never 3")
    assert.same(
      { { 1, 7 }, { 2, 37 } },
      answer [[
      SELECT rank() OVER w, sum(age) OVER w FROM people WHERE age < 40 WINDOW w AS (ORDER BY age)]]
    )
    local flags = cleave.dataset({ { [2] = 5 }, {} }, { true, false }, { sparse = true })
    assert.same(
      { { 0, 5, 1 }, { 0, 0, 0 } },
      rows(cleave.sql('SELECT "1", "2", label FROM t', { t = flags }))
    )
  end)

  it("gives a dataset with no target unless one is named", function()
    assert.is_nil(cleave.sql("SELECT * FROM p", { p = people }):labels())
    local data = cleave.sql("SELECT * FROM p", { p = people }, { target = "age", task = "regression" })
    assert.same({ { "town", "paid" }, "age", "regression" }, { data.features, data.target, data.task })
    assert.same({ "age", "age_2" }, cleave.sql("SELECT age, age FROM p WHERE 0", { p = people }).features)
    assert.same({ { "1.5" }, { "?" }, { "a" }, { "2" } }, answer "VALUES (1.5), (NULL), ('a'), (2)")
    assert.same({ { "9007199254740993" } }, answer "SELECT 9007199254740993")
  end)

  it("binds values by position or name", function()
    assert.same(
      { { 45 } },
      answer("SELECT age FROM people WHERE age > ? AND town = ?", { params = { 30, "Graz" } })
    )
    assert.same({ { "'; --", "?" } }, answer("SELECT :a, @b", { params = { a = "'; --", b = 0 / 0 } }))
    helpers.raises(function()
      answer "SELECT :low"
    end, "no value is given for the parameter :low")
  end)

  it("keeps users' names as names", function()
    local name = 'a" TEXT); DROP TABLE t; --'
    local quoted = '"' .. name:gsub('"', '""') .. '"'
    local data =
      cleave.sql(("SELECT %s FROM %s"):format(quoted, quoted), { [name] = people:rename { age = name } })
    assert.same({ name, 30 }, { data.features[1], data:row(1)[1] })
    helpers.raises(function()
      answer 'SELECT "aeg" FROM people'
    end, "no such column: aeg")
  end)

  it("answers joins as the sqlite3 program does on tables of its own", function()
    math.randomseed(3)
    local script, given, texts = {}, {}, { "1", "1.0", "01", "a", "A", "2" }
    for _, name in ipairs { "a", "b" } do
      local list = {}
      script[#script + 1] = ("CREATE TABLE %s(n REAL, t TEXT);"):format(name)
      for i = 1, 40 do
        local n, t = math.random(0, 4), texts[math.random(7)]
        list[i] = { n = n < 4 and n or 0 / 0, t = t }
        script[#script + 1] = ("INSERT INTO %s VALUES (%s, %s);"):format(
          name,
          n < 4 and n or "NULL",
          t and "'" .. t .. "'" or "NULL"
        )
      end
      given[name] = cleave.dataset(list)
    end
    local ours = {}
    for _, condition in ipairs {
      "a.n = b.n",
      "a.t = b.t",
      "a.n = b.t",
      "a.t = b.n + 0",
      "a.n IS b.n AND a.t IS b.t",
      "a.t = b.t COLLATE NOCASE",
      "a.n = b.n OR a.t = b.t",
      "a.rowid = b.n AND b.t IN ('1', '01', 2)",
      "a.n = -b.n AND b.t = 1",
    } do
      for _, join in ipairs { "JOIN", "LEFT JOIN" } do
        local query = ("SELECT count(*) || ' ' || total(a.rowid * b.rowid) FROM a %s b ON %s;"):format(
          join,
          condition
        )
        script[#script + 1], ours[#ours + 1] = query, cleave.sql(query, given):row(1)[1] .. "\n"
      end
    end
    assert.equal(helpers.run("sqlite3", table.concat(script, "\n")).out, table.concat(ours))
  end)

  it("joins large tables without comparing every pair of rows", function()
    local big =
      cleave.sql "WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c LIMIT 50000) SELECT i, i % 2 AS odd FROM c"
    local query =
      "SELECT count(*) FROM t a, t b, t c WHERE a.odd = 1 AND c.odd = 1 AND a.i = b.i AND b.i = c.i"
    assert.same({ { 25000 } }, rows(cleave.sql(query, { t = big })))
  end)

  it("cannot write, attach or load anything", function()
    local path = helpers.temporary "made.db"
    for _, query in ipairs {
      ("ATTACH '%s' AS other"):format(path),
      ("VACUUM INTO '%s'"):format(path),
      ("SELECT load_extension('%s')"):format(path),
      "PRAGMA temp_store = FILE",
      "CREATE TABLE t(a)",
      "DELETE FROM people",
      "SELECT 1; SELECT 2",
      "",
    } do
      local message = helpers.raises(function()
        answer(query)
      end)
      assert.truthy(
        message:find "can only read" or message:find "not authorized" or message:find "not be modified",
        message
      )
    end
    assert.is_nil(io.open(path))
  end)

  it("stops at Ctrl-C", function()
    local script = helpers.temporary(
      "endless.lua",
      [[print(pcall(cleave.sql, "WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i FROM c) SELECT count(*) FROM c"))]]
    )
    local run =
      helpers.run { "timeout", "--foreground", "-s", "INT", "-k", "20", "0.5", helpers.executable, script }
    assert.matches("interrupted!", run.out .. run.err)
  end)
end)
