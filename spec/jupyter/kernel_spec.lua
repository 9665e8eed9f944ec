local helpers = require "spec.support.helpers"

describe("the Jupyter kernel", function()
  local home = helpers.temporary "jupyter"

  -- Debian's Python, which has Debian's Jupyter packages.
  local function with_jupyter(...)
    local result = helpers.run { "env", "JUPYTER_DATA_DIR=" .. home, "JUPYTER_RUNTIME_DIR=" .. home, ... }
    assert.equal(0, result.status, result.err)
    return result
  end

  setup(function()
    assert.matches(
      home .. "/kernels/cleave",
      with_jupyter(helpers.executable, "--install-kernel").out,
      1,
      true
    )
  end)

  it("passes jupyter_kernel_test, interrupts, forks and checks signatures", function()
    local log = with_jupyter("/usr/bin/python3", "-B", "spec/jupyter/kernel_test.py").err
    assert.is_true(tonumber(log:match "Ran (%d+) tests") - tonumber(log:match "skipped=(%d+)") >= 13, log)
  end)

  it("runs the tutorial, whose page shows the same code, output and number of pictures", function()
    with_jupyter("/usr/bin/python3", "-B", "spec/jupyter/tutorial_test.py")
  end)

  it("refuses what is not a connection file", function()
    local result = helpers.run { helpers.executable, "--kernel", helpers.temporary("empty.json", "{}") }
    assert.equal(1, result.status)
    assert.matches("is not a Jupyter connection file", result.err)
  end)
end)
