---@meta
--- src/bind/models/planes.c, perceptron.c and linear.c. A matrix of planes has each one's bias last.

---@class cleave.native
---@field planes cleave.native.planes
---@field perceptron cleave.native.perceptron
---@field linear cleave.native.linear

---@class cleave.native.planes
---@field values fun(planes: cleave.Matrix, x: cleave.Matrix): cleave.Matrix A column for each plane.
---@field probabilities fun(values: cleave.Matrix): cleave.Matrix Of each class, from the values of logistic planes.
---@field lengths fun(planes: cleave.Matrix): number[] ‖w‖ of each, without the bias.
---@field join fun(weights: cleave.Matrix, biases: number[]): cleave.Matrix
---@field split fun(planes: cleave.Matrix): cleave.Matrix, number[]

---@class cleave.native.perceptron
---@field new fun(fields: table): userdata
---@field start fun(self: cleave.Model, variant: "plain"|"average"|"pocket", planes: cleave.Matrix)
---@field train fun(self: cleave.Model, examples: table, options: table, run: cleave.Run): table
---@field planes fun(self: cleave.Model): cleave.Matrix A copy of those that predict.
---@field current fun(self: cleave.Model, position: integer): number[], number The w and b being updated.
---@field values fun(self: cleave.Model, x: cleave.Matrix): cleave.Matrix
---@field progress fun(self: cleave.Model): table What an exact resume needs besides the planes.
---@field set_progress fun(self: cleave.Model, progress: table)

---@class cleave.native.linear
---@field pass fun(examples: cleave.Examples, options: table, state: cleave.LinearState, run: cleave.Run) Changes the state.
---@field train fun(examples: cleave.Examples, options: table, state: cleave.LinearState, run: cleave.Run): table Changes the state.
