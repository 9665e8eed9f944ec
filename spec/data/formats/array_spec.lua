local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local loading = require "spec.support.loading"

local rows_of, refuses = loading.rows_of, loading.refuses

local function packed(format, values)
  return string.pack(format:rep(#values), table.unpack(values))
end

local function npy(descr, fortran, shape, body)
  local header = ("{'descr': %s, 'fortran_order': %s, 'shape': (%s), }\n"):format(descr, fortran, shape)
  return "\147NUMPY\1\0" .. string.pack("<s2", header) .. body
end

local function idx(code, shape, body)
  return string.char(0, 0, code, #shape) .. packed(">I4", shape) .. body
end

describe("an npy file", function()
  it("gives the same values in any type, byte order and layout", function()
    local expected = { { 1, -2, 3 }, { 4, 5, 6 } }
    for descr, format in pairs {
      ["<f8"] = "<d",
      [">f8"] = ">d",
      [">f4"] = ">f",
      ["<i8"] = "<i8",
      [">i2"] = ">i2",
      ["|i1"] = "i1",
    } do
      descr = "'" .. descr .. "'"
      assert.same(expected, rows_of(npy(descr, "False", "2, 3", packed(format, { 1, -2, 3, 4, 5, 6 }))))
      assert.same(expected, rows_of(npy(descr, "True", "2, 3", packed(format, { 1, 4, -2, 5, 3, 6 }))))
    end
    assert.same({ { -2.5 }, { 2 ^ -24 } }, rows_of(npy("'<f2'", "False", "2,", packed("<I2", { 0xC100, 1 }))))
  end)

  it("flattens further dimensions in C order", function()
    assert.same({ { 1, 2, 3, 4, 5, 6 } }, rows_of(npy("'|u1'", "True", "1, 2, 3", "\1\4\2\5\3\6")))
  end)

  it("takes its labels from a column or from a second file", function()
    local content = npy("'|u1'", "False", "2, 2", "\1\2\3\4")
    assert.same({ 1, 3 }, loading.text(content, { target = 1 }).y)
    local labels = helpers.temporary("y.npy", npy("'|b1'", "False", "2,", "\0\1"))
    assert.same({ { 1, 2, 0 }, { 3, 4, 1 } }, rows_of(content, { labels = labels }))
  end)

  it("refuses objects, records, a wrong length and a huge header", function()
    refuses(npy("'|O'", "False", "1,", "pickle"), nil, "plain numbers")
    refuses(npy("[('a', [('b', '<f8')])]", "False", "1,", ""), nil, "plain numbers")
    refuses(npy("'|u1'", "False", "2, 2", "\1\2\3"), nil, "cut short")
    refuses(npy("'|u1'", "False", "1, 2", "\1\2\3"), nil, "does not end")
    refuses("\147NUMPY\2\0\255\255\255\255", nil, "limit")
  end)

  helpers.with_data(it, pending)("agrees with the same data as text", function(folder)
    assert.same({ 5.1, 3.5, 1.4, 0.2 }, (cleave.load(folder .. "/npy/iris.npy"):row(1)))
  end)
end)

describe("an IDX file", function()
  local images = idx(8, { 2, 1, 2 }, "\0\255\51\102")

  it("pairs with its labels, gzipped or not", function()
    local labels = helpers.temporary("labels.gz", loading.gzip(idx(8, { 2 }, "\7\9")))
    assert.same({ { 0, 255, 7 }, { 51, 102, 9 } }, rows_of(loading.gzip(images), { labels = labels }))
    assert.is_nil(loading.text(images).y)
  end)

  it("refuses labels of another length", function()
    helpers.raises(function()
      loading.text(images, { labels = helpers.temporary("labels", idx(8, { 1 }, "\7")) })
    end, "1 labels", "2 rows")
  end)

  it("refuses a header that claims too much before it allocates", function()
    refuses(idx(8, { 70000, 70000 }, "\1"), nil, "header")
    refuses(idx(8, { 70000, 70000, 70000 }, "\1"), nil, "70000 x 70000 x 70000")
  end)

  it("is how Fashion-MNIST is read, with pixels in [0, 1]", function()
    local folder = helpers.temporary "fashion"
    helpers.run { "mkdir", folder }
    helpers.raises(function()
      cleave.datasets.fashion_mnist(folder)
    end, "dataset-fashion-mnist")
    for name, content in pairs {
      ["-images-idx3-ubyte"] = images,
      ["-labels-idx1-ubyte.gz"] = loading.gzip(idx(8, { 2 }, "\7\9")),
    } do
      assert(os.rename(helpers.temporary("part", content), folder .. "/train" .. name))
      assert(os.rename(helpers.temporary("part", content), folder .. "/t10k" .. name))
    end
    local train, test = cleave.datasets.fashion_mnist(folder)
    assert.same({ { 0, 1, 7 }, { 0.2, 0.4, 9 } }, loading.rows(train))
    assert.equal(2, #test)
  end)
end)
