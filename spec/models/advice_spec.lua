local cleave = require "cleave"
local helpers = require "spec.support.helpers"

describe("resuming on other rows", function()
  local first, second = cleave.datasets.moons():split { test = 0.5 }

  for name, forgets in pairs { svm = true, linear_svm = true, knn = true, perceptron = false } do
    it((forgets and "draws a notice from " or "is what `resume` is for in ") .. name, function()
      local model = cleave.restore(cleave[name]():fit(first):dump())
      local function resume(data)
        return helpers.notices(function()
          model:fit(data, { resume = true })
        end)
      end
      assert.equal("", (resume(first)))
      assert.equal(forgets, resume(second):find "forgets earlier ones" ~= nil)
    end)
  end
end)

describe("an svr", function()
  local function notices(options, unit)
    local rows, y = {}, {}
    for i = 1, 50 do
      rows[i], y[i] = { i / 50 }, unit * (i + 0.5) / 15
    end
    return (helpers.notices(function()
      cleave.svr(options):fit(rows, y)
    end))
  end

  it("says when its defaults do not suit the target's unit", function()
    assert.matches("C = 1 is in the target's unit.*transform_target", notices({}, 1e5))
    assert.matches("epsilon = 0.1 is in the target's unit", notices({}, 1e-3))
  end)

  it("is silent when they do, or when the user chose them", function()
    assert.same({ "", "" }, { notices({}, 1), notices({ C = 2 }, 1e5) })
  end)
end)
