-- What users made with an earlier release still works. `make check-release` builds it and runs this.
local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local json = require "dkjson"
local pages = require "spec.support.pages"
local tables = require "cleave.tables"

local release = os.getenv "CLEAVE_RELEASE"

describe("an earlier release's", function()
  if not release then
    pending "files and examples still work (needs CLEAVE_RELEASE; see make check-release)"
    return
  end

  local work = require "spec.release.work"
  local folder, expected = helpers.temporary "folder", nil

  setup(function()
    helpers.run { "mkdir", folder }
    local result = helpers.run { release .. "/build/cleave", "spec/release/write.lua", folder }
    assert.equal(0, result.status, result.err)
    expected = json.decode(helpers.read(folder .. "/expected.json"))
  end)

  local function assert_answers(wanted, model, data, tolerance)
    local _, answers = helpers.notices(function()
      return work.answers(model, data)
    end)
    if model.classes then
      assert.same(wanted.predictions, answers.predictions)
      helpers.near(wanted.decisions or {}, answers.decisions or {}, tolerance)
    else
      helpers.near(wanted.predictions, answers.predictions, tolerance)
    end
  end

  for _, name in ipairs(tables.sorted_keys(work.models)) do
    local data, resumes = work.models[name][2](), work.models[name][3]
    local path = ("%s/%s.cleave"):format(folder, name)

    it(name .. " model gives the same answers, also when saved again", function()
      local model = cleave.load_model(path)
      assert_answers(expected.models[name], model, data, 1e-5)
      assert_answers(expected.models[name], cleave.restore(model:dump()), data, 1e-5)
    end)

    if resumes then
      it(name .. " model resumes as it did there", function()
        assert_answers(
          expected.resumed[name],
          cleave.load_model(path):fit(data, { resume = true }),
          data,
          1e-4
        )
      end)
    end
  end

  for _, name in ipairs(tables.sorted_keys(work.sweeps)) do
    it(name .. " sweep resumes from its journal, and runs only new points", function()
      local function sweep(values)
        local options = tables.merge(work.sweeps[name](values), { journal = folder .. "/journal.db" })
        return select(
          2,
          helpers.notices(function()
            return cleave.sweep(options)
          end)
        )
      end
      local same, wider = sweep { 1, 3 }, sweep { 1, 2, 3 }
      assert.same({ 2, 2, 3 }, { same.resumed, wider.resumed, #wider.trials })
      assert.near(expected.best[name], same.best.score, 1e-12)
    end)
  end

  for _, path in ipairs(pages.list(release)) do
    local page = path:match "[^/]*$"
    if pages.has_examples(path) then
      it("examples in " .. page .. " run, and print what they show", function()
        assert.same({}, pages.faults(page, pages.lua_of(path)))
      end)
    end
  end

  it("examples in the reference each run", function()
    local calls = {}
    for example in helpers.read(release .. "/docs/reference.md"):gmatch "```lua\n(.-)```" do
      calls[#calls + 1] = ("assert(load(%q))()"):format(example)
    end
    assert.is_true(#calls > 100)
    assert.same({}, pages.faults("reference.lua", table.concat(calls, "\n")))
  end)

  it("tour and demo run", function()
    local scripts = helpers.run(("ls %s/scripts/tour/*.lua %s/scripts/demo.lua"):format(release, release)).out
    assert.matches("demo.lua", scripts, 1, true)
    for path in scripts:gmatch "[^\n]+" do
      assert.same({}, pages.faults(path:match "[^/]*$", helpers.read(path)))
    end
  end)
end)
