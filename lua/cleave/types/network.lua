---@meta

---@alias cleave.NetworkBank "values"|"spare"|"first"|"second"

---@class cleave.native
---@field network fun(fields: table): cleave.Network
---@field network_build fun(net: cleave.Network, design: cleave.NetworkDesign) All zeros, with no other bank.
---@field network_randomize fun(net: cleave.Network, start: string, seed: integer)
---@field network_has fun(net: cleave.Network, bank: cleave.NetworkBank): boolean
---@field network_read fun(net: cleave.Network, bank: cleave.NetworkBank, layer: integer, weights: cleave.Matrix, thresholds: cleave.Matrix)
---@field network_write fun(net: cleave.Network, bank: cleave.NetworkBank, layer: integer, weights: cleave.Matrix, thresholds: cleave.Matrix)
---@field network_keep fun(net: cleave.Network) Copies the values to the spare bank.
---@field network_swap fun(net: cleave.Network) Exchanges the two.
---@field network_evaluate fun(net: cleave.Network, x: cleave.Matrix, reading: "net_inputs"|"outputs"|"probabilities", result: cleave.Matrix)
---@field network_mean_error fun(net: cleave.Network, examples: cleave.Examples): number
---@field network_trace fun(net: cleave.Network, example: table, outputs_and_deltas: cleave.Matrix): number The error.
---@field network_measure_targets fun(examples: cleave.Examples, centers_and_scales: cleave.Matrix)
---@field network_train_epoch fun(net: cleave.Network, examples: cleave.Examples, plan: table, position: table): boolean, integer, integer, number, number
