local helpers = require "spec.support.helpers"
local report = dofile "scripts/bench/report.lua"

describe("the benchmark's verdict", function()
  local function reached(ours, peer, stochastic)
    peer.name, ours.runs = "peer", {}
    local outcome = { ours = ours, peers = { peer }, fastest = peer, stochastic = stochastic }
    return report.race({ title = "work", must = 3, goal = 5 }, outcome)[7]
  end

  it("follows the ratio", function()
    assert.equal("**missed**", reached({ seconds = 1 }, { seconds = 2.9 }))
    assert.equal("Must", reached({ seconds = 1 }, { seconds = 3 }))
    assert.equal("Goal", reached({ seconds = 1 }, { seconds = 5 }))
  end)

  it("needs an objective within 1e-4 of the peer's, or better", function()
    local peer = { seconds = 9, objective = -1000 }
    assert.equal("Goal", reached({ seconds = 1, objective = -1100 }, peer))
    assert.equal("Goal", reached({ seconds = 1, objective = -999.95 }, peer))
    assert.equal("**lower quality**", reached({ seconds = 1, objective = -999.8 }, peer))
  end)

  it("allows 0.2 points of accuracy, or 0.5 where seeds matter", function()
    local peer = { seconds = 9, accuracy = 0.9 }
    assert.equal("Goal", reached({ seconds = 1, accuracy = 0.898 }, peer))
    assert.equal("**lower quality**", reached({ seconds = 1, accuracy = 0.897 }, peer))
    assert.equal("Goal", reached({ seconds = 1, accuracy = 0.897 }, peer, true))
    assert.equal("**lower quality**", reached({ seconds = 1, accuracy = 0.894 }, peer, true))
  end)
end)

describe("the benchmark", function()
  local function bench(only)
    local build = helpers.temporary "build"
    helpers.run { "mkdir", build }
    helpers.run { "ln", "-s", helpers.executable, build .. "/cleave" }
    local variables = "LUA_PATH='scripts/?.lua;;' PEERS=nowhere CLEAVE_TEST_DATA= RUNS=2 SCALE=0.01"
    local quote = helpers.quote
    return helpers.run(
      ("%s BUILD=%s ONLY=%s %s scripts/bench/main.lua"):format(
        variables,
        quote(build),
        only,
        quote(helpers.executable)
      )
    )
  end

  it("runs chosen workloads alone, and names the peers and data that are absent", function()
    local result = bench "a9a,sparse"
    assert.equal(0, result.status, result.err)
    assert.matches(
      "| RBF SVM, a9a | not run: libsvm/a9a is absent from CLEAVE_TEST_DATA |",
      result.out,
      1,
      true
    )
    assert.matches(
      "| sparse: [^|]* | 2 | [%d.e-]+ | oneDAL absent, scikit%-learn absent |.* %d+ of %d+",
      result.out
    )
    assert.not_matches("Fashion", result.out)
  end)

  it("lists the workloads when a name is unknown", function()
    local result = bench "a8a"
    assert.equal(2, result.status)
    assert.matches("no workload is named a8a.* a9a,", result.err)
  end)
end)
