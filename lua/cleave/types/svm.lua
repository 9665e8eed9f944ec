---@meta

---@class cleave.native
---@field svm cleave.native.svm

---@class cleave.native.svm
---@field new fun(fields: table): userdata
---@field fit fun(self: cleave.SVM, examples: table, options: table, run: cleave.Run, setup: table): table
---@field evaluate fun(self: cleave.SVM, x: cleave.Matrix, query: table): cleave.Matrix, integer Also counts the machines' values within `query.near_zero` of 0.
---@field predict_row fun(self: cleave.SVM, x: any, features: integer, classes: any[]?, eligible: integer[]?): any Nil unless the row is plain.
---@field solution fun(self: cleave.SVM): table The fitted state, without the vectors.
---@field vectors fun(self: cleave.SVM): cleave.Matrix
---@field weights fun(self: cleave.SVM): cleave.Matrix A row for each machine.
---@field facts fun(self: cleave.SVM): integer, boolean The count of support vectors, and whether it has probabilities.
---@field restore fun(self: cleave.SVM, state: table, options: table, classes: integer)
---@field pool fun(x: cleave.Matrix, options: table, classes: integer): userdata, integer
---@field solution_path fun(): userdata
---@field trim_path fun(solutions: userdata) Frees the kernel rows that it keeps.
