local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local loading = require "spec.support.loading"
local packing = require "spec.support.packing"

local refuses, rows_of = loading.refuses, loading.rows_of

local TABLE, ROWS = "a,y\n1,p\n2,q\n", { { 1, "p" }, { 2, "q" } }
local PROGRAMS = { "gzip", "bzip2", "xz", "zstd" }

local function flipped(bytes, at)
  return bytes:sub(1, at - 1) .. string.char(bytes:byte(at) ~ 1) .. bytes:sub(at + 1)
end

describe("a compressed file", function()
  for _, program in ipairs(PROGRAMS) do
    local packed, more = packing.compressed(program, TABLE), packing.compressed(program, "3,p\n")

    it("loads from " .. program .. ", with all of its streams", function()
      assert.same(ROWS, rows_of(packed))
      assert.equal(3, #loading.text(packed .. more))
      refuses(packing.compressed(program, ""), nil, "empty")
    end)

    it("is refused wherever " .. program .. " data is cut short", function()
      for length = 1, #more - 1 do
        refuses(packed .. more:sub(1, length), nil, "get a new copy")
      end
    end)

    it("is never misread when a bit of " .. program .. " data changes", function()
      for at = 11, #packed do
        local loaded, rows = pcall(rows_of, flipped(packed, at))
        assert.same(ROWS, loaded and rows or ROWS)
      end
    end)
  end

  it("is refused if it expands too far, also from a pipe", function()
    local bomb = packing.compressed("zstd", ("1,2\n"):rep(1 << 18)):rep(4096)
    refuses(bomb, nil, "250 times")
    assert.matches(
      "250 times",
      helpers.run({ "sh", "-c", 'cat | "$0" -e \'cleave.load "-"\'', helpers.executable }, bomb).err
    )
  end)

  it("may be packed four times over, and no more", function()
    local packed = TABLE
    for _, program in ipairs(PROGRAMS) do
      packed = packing.compressed(program, packed)
    end
    assert.same(ROWS, rows_of(packed))
    refuses(packing.archive { ["t.zst"] = packed }, nil, "more than 4 times")
  end)
end)

describe("an archive", function()
  it("gives its only data file, whatever lies beside it", function()
    local files =
      { ["d/好.csv"] = TABLE, ["README.txt"] = "Hello", ["__MACOSX/d/._t.csv"] = "x", [".DS_Store"] = "x" }
    assert.same(ROWS, rows_of(packing.archive(files)))
    assert.same(ROWS, rows_of(packing.archive(files, "tar -cJ ."), { member = "好.csv" }))
  end)

  it("asks for `member` among several, which may be of any format", function()
    local archive = packing.archive {
      ["train.csv.gz"] = packing.compressed("gzip", TABLE),
      ["more/test.svm"] = "1 2:3\n",
      ["latin.csv"] = "a,y\n1,caf\233\n",
      ["book.xlsx"] = helpers.read "spec/data/formats/files/openpyxl.xlsx",
    }
    refuses(archive, nil, "`member`", '"train.csv.gz"')
    refuses(archive, { member = "absent" }, 'no member "absent"')
    assert.same(ROWS, rows_of(archive, { member = "train.csv.gz" }))
    assert.same({ { 0, 3, 1 } }, rows_of(archive, { member = "more/test.svm" }))
    assert.same({ { 1, "café" } }, rows_of(archive, { member = "latin.csv", encoding = "latin1" }))
    assert.equal(2, #loading.text(archive, { member = "book.xlsx", sheet = 2 }))
    refuses(TABLE, { member = "a" }, "no use for the option 'member'")
  end)

  it("is refused if it is damaged, cut short or locked", function()
    local stored = packing.archive({ ["t.csv"] = TABLE }, "zip -q0 ../stored.zip t.csv && cat ../stored.zip")
    refuses((stored:gsub("2,q", "3,q")), nil, "damaged")
    refuses(stored:sub(1, -30), nil, "cut short")
    refuses(packing.archive({ ["t.csv"] = TABLE }, "zip -q -P secret - t.csv"), nil, "password")
  end)
end)

describe("an npz file", function()
  local function load(name, options)
    return cleave.load("spec/data/formats/files/" .. name, options)
  end

  it("pairs features and labels by name or by shape", function()
    assert.same({ { 1, 2, "cat" }, { 3, 4.5, "好瓜" }, { 5, 6, "cat" } }, loading.rows(load "pair.npz"))
    assert.same({ 7, 8, 9 }, load("unnamed.npz"):labels())
    assert.is_nil(load("pair.npz", { target = false }):labels())
  end)

  it("asks which array is meant when several could be", function()
    helpers.raises(function()
      load "split.npz"
    end, "`member`", '"x_train"')
    assert.same({ 0, 1, 0 }, load("split.npz", { member = "x_train" }):labels())
    assert.same({ { 1, 2, "no" } }, loading.rows(load("split.npz", { member = "x_test", labels = "y_test" })))
    helpers.raises(function()
      load("split.npz", { member = "x_train", labels = "y_test" })
    end, "1 labels, but the data has 3 rows")
  end)

  it("never unpickles objects", function()
    helpers.raises(function()
      load("pair.npz", { member = "names" })
    end, "objects")
  end)
end)

helpers.with_data(it, pending)("the public workbook, zip and JSON Lines files load whole", function(folder)
  for name, size in pairs {
    ["Concrete_Data.xlsx"] = { 1030, 9 },
    ["heart-disease-uci.zip"] = { 303, 13 },
    ["iris.jsonl"] = { 150, 4 },
  } do
    local _, data = helpers.notices(function()
      return cleave.load(folder .. "/other/" .. name)
    end)
    assert.same(size, { #data, #data.features })
  end
end)
