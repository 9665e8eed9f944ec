local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local tables = require "cleave.tables"

local function column(cells)
  return cleave.dataset(tables.map(cells, function(cell)
    return { d = cell }
  end))
end

local function fitted(cells, options)
  return cleave.dates(options):fit(column(cells))
end

local function values(cells, options)
  return fitted(cells, options):transform(column(cells)).x:totable()
end

local function parts(step, cell)
  local result, named = step:transform(column { cell }), {}
  for j, name in ipairs(result.features) do
    named[name:match ":(.*)"] = result.x:get(1, j)
  end
  return named
end

describe("dates", function()
  it("gives a trend and the calendar's parts", function()
    local found = parts(fitted { "2020-01-01 01:00" }, "2024-03-02 18:00")
    local turn = 2 * math.pi
    for name, value in pairs {
      trend = 19784.75,
      year = 2024,
      month = 3,
      day = 2,
      weekday = 6,
      weekend = 1,
      year_sin = math.sin(turn * 61 / 366),
      year_cos = math.cos(turn * 61 / 366),
      week_sin = math.sin(turn * 5 / 7),
      week_cos = math.cos(turn * 5 / 7),
      hour = 18,
      day_sin = -1,
      day_cos = 0,
    } do
      assert.near(value, found[name], 1e-12, name)
    end
  end)

  it("agrees with the C library on random instants, in each spelling", function()
    local random, instants = cleave.random(1), {}
    for i, share in ipairs(random:uniform(300, 1):column(1)) do
      instants[i] = math.floor((share - 0.4) * 1e10)
    end
    for _, format in ipairs {
      "%Y-%m-%dT%H:%M:%SZ",
      "%Y%m%dT%H%M%S",
      "%d/%m/%Y %H:%M:%S",
      "%m/%d/%Y %I:%M:%S %p",
      "%d.%m.%Y, %H:%M:%S",
      "%a, %d %b %Y %H:%M:%S GMT",
      "%A, %B %d, %Y at %H:%M:%S",
      "%a %b %e %H:%M:%S %Y",
      "%d/%b/%Y:%H:%M:%S +0000",
      "%Y年%m月%d日 %H:%M:%S",
    } do
      local rows = values(tables.map(instants, function(instant)
        return os.date("!" .. format, instant)
      end))
      local wrong = {}
      for i, row in ipairs(rows) do
        local date = os.date("!*t", instants[i])
        local right = math.abs(row[1] * 86400 - instants[i]) < 1e-3
          and row[2] == date.year
          and row[3] == date.month
          and row[4] == date.day
          and row[5] % 7 + 1 == date.wday
          and math.floor(row[11]) == date.hour
        wrong[#wrong + 1] = not right and os.date("!" .. format, instants[i]) or nil
      end
      assert.same({}, wrong)
    end
  end)

  it("reads one day the same in every spelling", function()
    for _, cell in ipairs {
      "2024/9/23",
      "2024-09-23T00:00:00",
      "23/9/2024",
      "9-23-2024",
      "23-Sep-24",
      "Sept. 23rd, 2024",
      "23SEP2024",
      "Monday, 23 September 2024",
      "2024-Sep-23",
      "2024-09-22 24:00",
      "9/23/2024 12:00\u{202F}a.m.",
    } do
      assert.same(values { "2024-09-23" }, values { cell }, cell)
    end
    assert.same(
      values { "2024-09-01", "2024-09-01", "2024-09-01" },
      values { "2024-09", "Sep 2024", "09/2024" }
    )
  end)

  it("reads one instant the same in every zone, on the clocks of training", function()
    local step = fitted { "2024-01-01T08:00+09:00" }
    for _, cell in ipairs {
      "2024-01-01T08:00:00.000+0900",
      "2023-12-31T23:00Z",
      "2023-12-31 6 pm EST",
      "2024-01-01 04:30 UTC+5:30",
      "Sun Dec 31 2023 15:00:00 GMT-0800 (Pacific Standard Time)",
      "2024-01-01 08:00",
    } do
      local found = parts(step, cell)
      helpers.near({ 19722 + 23 / 24, 1, 8 }, { found.trend, found.day, found.hour }, 1e-9, cell)
    end
  end)

  it("reads times without a date", function()
    helpers.near({ { 6, 1, 0 }, { 18, -1, 0 } }, values { "06:00", "6:00 PM" }, 1e-12)
  end)

  it("asks for the order where both fit, and refuses a column that has neither", function()
    helpers.raises(function()
      fitted { "01/02/2024", "03/04/2024" }
    end, '"d"', '"01/02/2024"', 'order = "dmy"')
    assert.same(values { "2024-02-01" }, values({ "01/02/2024" }, { order = "dmy" }))
    assert.same(values { "2024-01-02" }, values({ "01/02/2024" }, { order = "mdy" }))
    helpers.raises(function()
      fitted { "13/02/2024", "02/14/2024" }
    end, '"02/14/2024" is not day first', '"13/02/2024" is not month first')
    helpers.raises(function()
      fitted({ "13/02/2024" }, { order = "mdy" })
    end, "month first", "row 1")
  end)

  it("says so where a short year might come first", function()
    local notices, read = helpers.notices(function()
      return values { "24/01/15" }
    end)
    assert.same(values { "2015-01-24" }, read)
    assert.matches('order = "ymd"', notices)
    assert.same(values { "2024-01-15" }, values({ "24/01/15" }, { order = "ymd" }))
  end)

  it("holds to the order of training", function()
    local step = cleave.restore(fitted({ "02/13/2024" }):dump())
    assert.equal(3, parts(step, "03/04/2024").month)
    helpers.raises(function()
      step:transform(column { "03/04/2024", "25/04/2024" })
    end, 'row 2 has "25/04/2024"')
    helpers.raises(function()
      parts(fitted { "2024-01-01" }, "03/04/2024")
    end, "two orders")
  end)

  it("takes a cell that is no date as missing, and says so", function()
    local step = fitted { "2024-01-01" }
    for _, cell in ipairs {
      "2023-02-29",
      "2024-13-01",
      "0000-00-00",
      "2024-01-01 25:00",
      "2024-01-01 10:",
      "2024-01-01 13:00 pm",
      "2024-01-01 10:00 IST",
      "2024-01-01 10:00-11:00 or so",
      "2024-01-01 to 2024-01-05",
      "10:30",
      "soon",
      45000,
    } do
      local notices, found = helpers.notices(function()
        return parts(step, cell)
      end)
      assert.is_true(found.trend ~= found.trend, cell)
      assert.matches('no date, taken as missing: "' .. cell, notices, 1, true)
    end
  end)

  it("hands other text on to the next step, and keeps none of it", function()
    local data = cleave.dataset(
      { { d = "2024-01-01", note = "red wine" }, { d = "2024-01-01", note = "tea" } },
      { 1, 2 }
    )
    local model = cleave.pipeline({ cleave.dates(), cleave.tfidf(), cleave.knn { k = 1 } }):fit(data)
    assert.same(
      { 1, 2 },
      model:predict { { d = "1 Jan 2024", note = "wine" }, { d = "1 Jan 2024", note = "hot tea" } }
    )
    assert.is_nil(model:dump():find "red wine")
    helpers.raises(function()
      cleave.dates():fit { { "tea" } }
    end, "no column of dates")
  end)
end)
