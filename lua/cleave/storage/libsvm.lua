--- LIBSVM's model files. An SVM's snapshot has their layout, but its classes are sorted where the
--- file's come in the order that training met them. That order also breaks LIBSVM's ties.
local errors = require "cleave.errors"
local files = require "cleave.files"
local foreign = require "cleave.storage.foreign"
local gram = require "cleave.models.gram"
local native = require "cleave.native"
local precomputed = require "cleave.models.svm.precomputed"
local tables = require "cleave.tables"
local text = require "cleave.text"

local libsvm = {}

-- stylua: ignore
local HEADER = {
  "svm_type", "kernel_type", "degree", "gamma", "coef0", "nr_class", "total_sv", "rho", "label",
  "probA", "probB", "prob_density_marks", "nr_sv",
}

local FAMILIES =
  { c_svc = "svm", nu_svc = "svm", one_class = "oneclass", epsilon_svr = "svr", nu_svr = "svr" }
local TASKS = { svm = "classification", svr = "regression", oneclass = "outliers" }

--- Without and with the option `nu`.
local TYPES =
  { svm = { "c_svc", "nu_svc" }, svr = { "epsilon_svr", "nu_svr" }, oneclass = { "one_class", "one_class" } }

--- By the file's name for each: ours, and its parameters.
local KERNELS = {
  linear = { name = "linear" },
  polynomial = { name = "poly", "degree", "gamma", "coef0" },
  rbf = { name = "rbf", "gamma" },
  sigmoid = { name = "sigmoid", "gamma", "coef0" },
  precomputed = { name = "precomputed" },
}

--- The place of a pair of classes in (1,2), (1,3), ..., (2,3), ...
---@param a integer
---@param b integer
---@param classes integer
---@return integer
local function pair_position(a, b, classes)
  local i, j = math.min(a, b), math.max(a, b)
  return (i - 1) * (2 * classes - i) // 2 + j - i
end

--- Where a vector of class `own` keeps its coefficient against class `other`.
---@param own integer
---@param other integer
---@return integer
local function coefficient_row(own, other)
  return other < own and other or other - 1
end

---@param state table
---@param sources integer[]
---@return table
local function reordered_vectors(state, sources)
  local starts, picked, owners, counts = { 0 }, {}, {}, {}
  for class, count in ipairs(state.counts) do
    starts[class + 1] = starts[class] + count
  end
  for class, source in ipairs(sources) do
    counts[class] = state.counts[source]
    for vector = starts[source] + 1, starts[source + 1] do
      picked[#picked + 1], owners[#owners + 1] = vector, class
    end
  end
  local coefficients = native.zeros(#sources - 1, #picked)
  for v, own in ipairs(owners) do
    for other = 1, #sources do
      if other ~= own then
        local value = state.coefficients:get(coefficient_row(sources[own], sources[other]), picked[v])
        local same_way = (own < other) == (sources[own] < sources[other])
        coefficients:set(coefficient_row(own, other), v, same_way and value or 0 - value)
      end
    end
  end
  local rows = state.rows and tables.map(picked, function(vector)
    return state.rows[vector]
  end)
  return { vectors = state.vectors:take(picked), rows = rows, counts = counts, coefficients = coefficients }
end

--- The offset of a pair whose classes change places. A value of exactly 0 votes for the second class,
--- and must go on voting for that class, so this is the next double below -rho. It is its own inverse.
---@param rho number
---@return number
local function flipped_offset(rho)
  local bits = string.unpack("<i8", string.pack("<d", rho == 0 and -0.0 or -rho))
  return (string.unpack("<d", string.pack("<i8", bits < 0 and bits + 1 or bits - 1)))
end

--- The same classifier, with class `sources[i]` as its class i. A pair whose classes change places
--- changes sign: so do its coefficients, rho and B, but not A.
---@param state table
---@param sources integer[]
---@return table
local function reordered(state, sources)
  local result = reordered_vectors(state, sources)
  result.rho, result.prob_a, result.prob_b = {}, state.prob_a and {}, state.prob_a and {}
  for a = 1, #sources do
    for b = a + 1, #sources do
      local from, to = pair_position(sources[a], sources[b], #state.counts), #result.rho + 1
      local sign = sources[a] < sources[b] and 1 or -1
      result.rho[to] = sign > 0 and state.rho[from] or flipped_offset(state.rho[from])
      if state.prob_a then
        result.prob_a[to], result.prob_b[to] = state.prob_a[from], sign * state.prob_b[from]
      end
    end
  end
  return result
end

---@param file cleave.ForeignFile
---@return table
local function read_kernel(file)
  local kernel = file:choice("kernel_type", KERNELS)
  local given = { kernel = kernel.name }
  for _, name in ipairs(kernel) do
    given[name] = file:numbers(name, 1)[1]
  end
  return given
end

--- With a precomputed kernel each vector is "0:row", and the features are the training rows.
---@param record table
local function read_training_rows(record)
  local state, count = record.state, 1
  state.rows = {}
  for v = 1, state.vectors.rows do
    local row = record.schema.first_index == 0 and math.tointeger(state.vectors:get(v, 1)) or 0
    if row < 1 or row > foreign.MAX_INT then
      errors.raise("it is inconsistent: support vector %d lacks its 0:row", v)
    end
    state.rows[v], count = row, math.max(count, row)
  end
  state.vectors, record.schema = native.column(state.rows), { count = count, first_index = 1 }
end

---@param file cleave.ForeignFile
---@param record table
local function read_classifier(file, record)
  local state, classes = record.state, #record.classes
  local pair_count, total = classes * (classes - 1) // 2, 0
  state.rho, state.counts = file:numbers("rho", pair_count), file:integers("nr_sv", classes, 0)
  for _, count in ipairs(state.counts) do
    total = total + count
  end
  if total ~= state.vectors.rows then
    errors.raise("it is inconsistent: nr_sv adds up to %d, but total_sv is %d", total, state.vectors.rows)
  end
  if file.fields.probA or file.fields.probB then
    state.prob_a, state.prob_b = file:numbers("probA", pair_count), file:numbers("probB", pair_count)
    record.given.probability = true
  end
  record.state = reordered(state, tables.positions(record.eligible))
end

---@param bytes string
---@return cleave.Model
function libsvm.read(bytes)
  local file = foreign.open(bytes, HEADER, "SV")
  local family = file:choice("svm_type", FAMILIES)
  local record = { family = family, task = TASKS[family], given = read_kernel(file) }
  if family == "svm" then
    record.classes, record.eligible = file:classes()
  end
  local leading = record.classes and #record.classes - 1 or 1
  local coefficients, vectors, first_index = file:rows(file:integers("total_sv", 1, 0)[1], leading)
  record.schema = { count = vectors.cols, first_index = first_index }
  record.state = { vectors = vectors, coefficients = coefficients }
  if record.given.kernel == "precomputed" then
    read_training_rows(record)
  end
  if record.classes then
    read_classifier(file, record)
  else
    record.state.rho = file:numbers("rho", 1)
  end
  return foreign.model("LIBSVM", record)
end

---@param options table
---@return string
local function kernel_lines(options)
  for word, kernel in pairs(KERNELS) do
    if kernel.name == options.kernel and (word == "precomputed" or gram.is_native(options.kernel)) then
      local lines = tables.map(kernel, function(name)
        return ("%s %s\n"):format(name, text.number(options[name]))
      end)
      return ("kernel_type %s\n%s"):format(word, table.concat(lines))
    end
  end
  local name = type(options.kernel) == "string" and errors.show(options.kernel) or "given as a function"
  return errors.raise("a LIBSVM file cannot hold the kernel %s; use model:save", name) --[[@as string]]
end

--- The first vector also names the last feature, so that the file tells how many there are.
---@param self cleave.Model
---@param state table
---@param v integer
---@return string
local function vector_text(self, state, v)
  if self.options.kernel == "precomputed" then
    return "0:" .. precomputed.serial(self --[[@as cleave.SVM]], state.rows[v])
  end
  local columns, values = state.vectors:entries(v)
  if v == 1 and columns[#columns] ~= self.schema.count then
    columns[#columns + 1], values[#values + 1] = self.schema.count, 0
  end
  local shift, words = (self.schema.first_index or 1) - 1, {}
  for k, column in ipairs(columns) do
    words[k] = column + shift .. ":" .. text.number(values[k])
  end
  return table.concat(words, " ")
end

---@param self cleave.Model
---@param path string
function libsvm.write(self, path)
  self = foreign.bare_model(self, TYPES, "LIBSVM")
  local kernel, state = kernel_lines(self.options), self.family.snapshot(self)
  local labels = self.classes and foreign.labels(self, "LIBSVM")
  state = labels and reordered(state, self.eligible) or state
  local lists = { rho = state.rho, label = labels, probA = state.prob_a, probB = state.prob_b }
  lists.nr_sv = labels and state.counts
  local coefficients = state.coefficients:t()
  files.write(path, function(put)
    put("svm_type ", TYPES[self.family.name][self.options.nu and 2 or 1], "\n", kernel)
    put(("nr_class %d\ntotal_sv %d\n"):format(labels and #labels or 2, coefficients.rows))
    for _, name in ipairs(HEADER) do
      if lists[name] then
        put(name, " ", foreign.join(lists[name]), "\n")
      end
    end
    put "SV\n"
    for v = 1, coefficients.rows do
      put(foreign.join(coefficients:row(v)), " ", vector_text(self, state, v), "\n")
    end
  end)
end

return libsvm
