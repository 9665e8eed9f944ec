---@meta

---@alias cleave.NetworkStore "values"|"spare"|"gradient"|"first"|"second"

---@class cleave.native.network
---@field new fun(fields: table): cleave.Network
---@field clear fun(net: cleave.Network) Removes all layers.
---@field add fun(net: cleave.Network, layer: table): cleave.NetworkNode?, string? Or why the layer's input does not fit.
---@field finish fun(net: cleave.Network) Ends the list of layers, and makes the values, as zeros.
---@field randomize fun(net: cleave.Network, seed: integer)
---@field has fun(net: cleave.Network, store: cleave.NetworkStore): boolean
---@field read fun(net: cleave.Network, store: cleave.NetworkStore, node: integer, parameter: integer, result: cleave.Matrix)
---@field write fun(net: cleave.Network, store: cleave.NetworkStore, node: integer, parameter: integer, values: cleave.Matrix)
---@field keep fun(net: cleave.Network) Copies the values to the spare store.
---@field swap fun(net: cleave.Network) Exchanges the two.
---@field activations fun(): table<string, string> The formula of each, by name.
---@field evaluate fun(net: cleave.Network, host: cleave.NetworkHost?, x: cleave.Matrix, result: cleave.Matrix, node: integer, output: string?, probabilities: boolean?)
---@field predict_row fun(net: cleave.Network, x: any, features: integer, classes: any[]?, eligible: integer[]?, output: string?): any Nil unless the row is plain.
---@field mean_error fun(net: cleave.Network, host: cleave.NetworkHost, objective: table): number
---@field gradient fun(net: cleave.Network, host: cleave.NetworkHost, objective: table, training: boolean, trace: cleave.Matrix?): number The mean error.
---@field measure_targets fun(examples: cleave.Examples, centers_and_scales: cleave.Matrix)
---@field train_epoch fun(net: cleave.Network, host: cleave.NetworkHost, plan: table, position: cleave.NetworkState): number The error of the opening rows.

---@class cleave.native
---@field network cleave.native.network
