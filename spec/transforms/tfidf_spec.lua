local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local native = require "cleave.native"
local tables = require "cleave.tables"

local with_data = helpers.with_data(it, pending)

local function texts(list, labels)
  return cleave.dataset(
    tables.map(list, function(text)
      return { text = text }
    end),
    labels
  )
end

local function transformed(list, options)
  return cleave.tfidf(options):fit(texts(list)):transform(texts(list))
end

local function terms(text, options)
  return table.concat(transformed({ text }, options).features, "|")
end

local function unit(values)
  local row = cleave.matrix(values)
  return (row / math.sqrt((row ^ 2):sum())):row(1)
end

local function reviews()
  return texts(
    { "a good film", "good acting", "so good, so good", "a bad film", "bad acting", "so bad" },
    { "up", "up", "up", "down", "down", "down" }
  )
end

local function classifier(options)
  return cleave.pipeline { cleave.tfidf(options), cleave.linear_svm() }
end

describe("tfidf", function()
  it("weighs a count by the smoothed idf, in rows of length 1", function()
    local list, rare = { "cat cat cat dog", "dog", 0 / 0 }, 1 + math.log(4 / 2)
    local common = 1 + math.log(4 / 3)
    local result = transformed(list)
    assert.same({ true, { "cat", "dog" } }, { result.x.sparse, result.features })
    helpers.near({ unit { (1 + math.log(3)) * rare, common }, { 0, 1 }, { 0, 0 } }, result.x, 1e-15)
    helpers.near(unit { 3 * rare, common }, transformed(list, { sublinear = false }).x:row(1), 1e-15)
  end)

  it("finds words in any script, whatever their case and Unicode form", function()
    assert.equal("42|it|snake_case|world", terms "It's a WORLD, world... 42 snake_case!")
    assert.equal("abc|café|strasse", terms "Café cafe\u{301} Straße STRASSE ＡＢＣ")
    assert.equal("οδοσ|мир", terms "ΟΔΟΣ οδος Мир\u{A0}мир")
    assert.equal(
      "مرحبا|हिन्दी|है|물",
      terms "हिन्दी है, مرحبا 물"
    )
  end)

  it("takes characters and their pairs where a script has no spaces", function()
    assert.equal("iphone|京|北|北京|手|手机|机", terms "北京，iPhone手机")
    assert.equal("ガ|ガス|ス", terms "ｶﾞｽ")
    local model = classifier():fit(
      texts(
        { "这部电影很好看", "演员很好", "这部电影很难看", "演员很差" },
        { 1, 1, 0, 0 }
      )
    )
    assert.same({ 1, 0 }, model:predict { { "故事很好" }, { "太难看了" } })
  end)

  it("counts runs of words or of characters", function()
    assert.equal("big|big cat|cat|the|the big|the big cat", terms("The big, a cat", { ngrams = 3 }))
    assert.equal(" | !|!|a|ab|b|b ", terms("Ab \n !", { characters = true, ngrams = 2 }))
  end)

  it("limits the vocabulary", function()
    local list = { "aa aa aa aa bb", "bb cc", "cc dd", "cc" }
    assert.same({ "bb", "cc" }, transformed(list, { min_rows = 2 }).features)
    assert.same({ "aa", "cc" }, transformed(list, { max_features = 2 }).features)
    helpers.near({ 1, 0 }, transformed(list, { min_rows = 2 }).x:row(1), 0)
  end)

  it("hashes to the same weights without keeping a word", function()
    local step = cleave.tfidf({ hash = 4096 }):fit(reviews())
    local function weights(fitted)
      local _, values = fitted:transform(texts { "good good film, unheard" }).x:entries(1)
      table.sort(values)
      return values
    end
    helpers.near(weights(cleave.tfidf():fit(reviews())), weights(cleave.restore(step:dump())), 1e-15)
    assert.is_nil(step:dump():find "film")
    -- Saved models depend on the hash: XXH3 of "abc" is 0x78af5f94892f3950.
    assert.same({ 0x950 + 1 }, (transformed({ "ABC" }, { hash = 4096 }).x:entries(1)))
  end)

  it("passes other columns through, and names a word by its column", function()
    local data = cleave.dataset { { body = "age old", age = 7, title = "old" }, { body = "old", age = 0 } }
    local result = cleave.tfidf():fit(data):transform(data)
    assert.same({ "body:age", "body:old", "title:old", "age" }, result.features)
    assert.same({ { 0, 1, 0, 0 }, 7 }, { result.x:row(2), result.x:get(1, 4) })
  end)

  it("reads new texts, also once saved, and in a cell that is a number", function()
    local model = classifier():fit(reviews())
    for _, copy in ipairs { model, cleave.restore(model:dump()) } do
      local notices, labels = helpers.notices(function()
        return copy:predict(texts { "GOOD plot", "what a bad plot" })
      end)
      assert.same({ "", { "up", "down" } }, { notices, labels })
    end
    assert.same({ 1, 0 }, cleave.tfidf():fit(texts { "call 555" }):transform { 555 })
  end)

  it("gets new texts through an earlier step", function()
    for _, first in ipairs { cleave.impute(), cleave.standardize(), cleave.minmax() } do
      local model = cleave.pipeline({ first, classifier() }):fit(reviews())
      assert.same({ "up", "down" }, model:predict(texts { "good plot", "bad plot" }))
    end
  end)

  it("keeps neither whole texts nor the words of other rows", function()
    local saved = classifier():fit(reviews():take { 1, 4 }):dump()
    assert.same({ true, false, false }, {
      saved:find "good" ~= nil,
      saved:find "good film" ~= nil,
      saved:find "acting" ~= nil,
    })
  end)

  it("is fitted inside each fold", function()
    local data, held_out = reviews(), { 1, 4 }
    local alone = classifier():fit(data:take { 2, 3, 5, 6 })
    local result = cleave.cross_validate(classifier(), data, { folds = { held_out, { 2, 5 } } })
    assert.same({ "acting", "bad", "good", "so" }, alone:transform(data).features)
    assert.equal(alone:score(data:take(held_out)), result.scores[1])
  end)

  it("lets a linear model show its weights by word", function()
    local model = classifier():fit(reviews())
    local w = model:weights()
    assert.same({ "good", w[4] }, (model:top_weights("up"):row(1)))
    assert.same({ "bad", -w[2] }, (model:top_weights("down", 1):row(1)))
    assert.same({ "bad", "good" }, model:top_weights(nil, 2):column "feature")
  end)

  it("names the cause when it cannot work", function()
    for message, call in pairs {
      ["no column of text"] = function()
        cleave.tfidf():fit { { 1 } }
      end,
      ['no term in "text"'] = function()
        transformed { "a", "!" }
      end,
      ['row 2 of column "text" is not UTF-8'] = function()
        transformed { "fine", "caf\xE9" }
      end,
      ["hash or max_features"] = function()
        cleave.tfidf { hash = 8, max_features = 8 }
      end,
      ["cannot export tfidf"] = function()
        classifier():fit(reviews()):export(helpers.temporary "model.lua")
      end,
    } do
      helpers.raises(call, message)
    end
  end)

  local function r8(folder, part)
    return cleave.load(("%s/text/r8_%s.txt"):format(folder, part), { target = 1, header = false })
  end

  for _, options in ipairs {
    { ngrams = 2 },
    { characters = true, ngrams = 2, min_rows = 3, sublinear = false },
  } do
    with_data(
      "agrees with scikit-learn on R8's " .. (options.characters and "characters" or "words"),
      function(folder)
        local step = cleave.tfidf(options)
        local ours = step:fit(r8(folder, "train")):transform(r8(folder, "test"))
        local peer = helpers.run {
          "/usr/bin/python3",
          helpers.root .. "/spec/transforms/tfidf_peer.py",
          folder .. "/text/r8_train.txt",
          folder .. "/text/r8_test.txt",
          native.to_json(tables.merge(step.options)),
        }
        assert.equal(0, peer.status, peer.err)
        local lines, worst = peer.out:gmatch "([^\n]*)\n", 0
        assert.is_true(lines() == table.concat(ours.features, "\t"))
        for i = 1, #ours do
          local columns, values = ours.x:entries(i)
          local k = 0
          for column, value in lines():gmatch "(%S+) (%S+)" do
            k = k + 1
            worst = math.max(worst, math.abs(column - columns[k]), math.abs(value - values[k]))
          end
          assert.equal(#columns, k)
        end
        assert.near(0, worst, 1e-9)
      end
    )
  end

  with_data("scores 0.973 on R8 with a linear SVM", function(folder)
    assert.is_true(classifier():fit(r8(folder, "train")):score(r8(folder, "test")) >= 0.973)
  end)

  with_data("scores 0.98 on the SMS Spam Collection", function(folder)
    local _, result = helpers.notices(function()
      local data = cleave.load(folder .. "/text/spam.csv", { target = "v1", encoding = "latin1" })
      return cleave.cross_validate(classifier(), data)
    end)
    assert.is_true(result.mean >= 0.98)
  end)

  it("takes a plain list of texts as one column", function()
    local list, labels = { "good day", "bad day", 0 / 0, "so good" }, { 1, 0, 0, 1 }
    local model = classifier():fit(list, labels)
    assert.same({ classifier():fit(texts(list, labels)):weights() }, { model:weights() })
    assert.same({ 0, 1 }, model:predict { "bad", "good" })
    assert.equal(1, model:predict { "good" })
    assert.has_error(function()
      cleave.dataset { "tea", 2 }
    end)
  end)
end)
