local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local native = require "cleave.native"
local problems = require "spec.models.svm.problems"

local KERNELS = { linear = 0, poly = 1, rbf = 2, sigmoid = 3 }
local TYPES = {
  { flag = 0, family = "svm", classes = 3, C = true },
  { flag = 1, family = "svm", classes = 2, nu = true },
  { flag = 2, family = "oneclass", classes = 2, nu = true },
  { flag = 3, family = "svr", classes = 0, C = true },
  { flag = 4, family = "svr", classes = 0, C = true, nu = true },
}

local function libsvm_objective(data, type, options)
  local path = helpers.temporary "train.libsvm"
  data:save(path, { format = "libsvm" })
  local result = helpers.run(
    ("svm-train -e 1e-6 -r 1 -d 2 -s %d -t %d -g %.17g -c %.17g -n %.17g %s /dev/null"):format(
      type.flag,
      KERNELS[options.kernel],
      options.gamma,
      options.C or 1,
      options.nu or 0.5,
      helpers.quote(path)
    )
  )
  assert.equal(0, result.status, result.err)
  local total = 0
  for objective in result.out:gmatch "obj = (%S+)," do
    total = total + tonumber(objective)
  end
  return total
end

describe("on random problems, the SVM", function()
  for _, type in ipairs(TYPES) do
    for kernel, number in pairs(KERNELS) do
      it(("of LIBSVM type %d with the %s kernel is optimal"):format(type.flag, kernel), function()
        for trial, rows in ipairs { 45, 520 } do
          local seed = 100 * type.flag + 10 * number + trial
          local random = native.random(seed)
          local sparse = random:uniform() < 0.4
          local features = sparse and 60 or random:integer(2, 9)
          local data = problems.dataset {
            rows = rows,
            features = features,
            classes = type.classes,
            seed = seed,
            density = sparse and 0.05 or 1,
          }
          local options = {
            kernel = kernel,
            gamma = 0.05 + 0.2 * random:uniform(),
            degree = 2,
            coef0 = 1,
            tolerance = 1e-5,
            C = type.C and 10 ^ (2 * random:uniform() - 1.5) or nil,
            nu = type.nu and 0.75 + 0.15 * random:uniform() or nil,
          }
          local model = cleave[type.family](options):fit(data)
          -- With the sigmoid kernel there are many local optima, and ν-SVC may find no margin.
          if kernel ~= "sigmoid" then
            local objective = libsvm_objective(data, type, options)
            assert.near(objective, model.report.objective, 2e-5 * math.max(1, math.abs(objective)))
          end
          if kernel == "sigmoid" and type.flag == 1 and not model.report.converged then
            assert.matches("not separable", model.report.reason)
          else
            assert.is_true(model.report.converged, model.report.reason)
            assert.is_true(model:kkt(data) <= 1e-5)
          end
        end
      end)
    end
  end
end)
