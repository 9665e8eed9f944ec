--- What scikit-learn, LIBSVM, Keras, PyTorch, R and pandas call things, for hints in messages.

--- Each of cleave's names, then its other names in lower case. Where a name is listed twice, the
--- first meaning that the call has is suggested.
-- stylua: ignore
local NAMES = {
  { "rate", "eta", "eta0", "lr", "learning_rate", "learning_rate_init", "step_size", "stepsize" },
  { "epochs", "max_iter", "maxiter", "maxit", "n_iter", "iterations", "max_epochs", "nb_epoch" },
  { "tolerance", "tol", "eps" },
  { "seed", "random_state", "random_seed", "rng" },
  { "C", "cost" },
  { "gamma", "sigma", "bandwidth" },
  { "cache_mb", "cache_size", "cachesize" },
  { "k", "n_neighbors", "neighbors", "neighbours" },
  { "hidden", "hidden_layer_sizes", "layers", "units", "neurons", "size" },
  { "optimizer", "solver", "optimiser", "optim" },
  { "batch", "batch_size", "minibatch" },
  { "l2", "alpha", "lambda", "weight_decay", "decay" },
  { "patience", "n_iter_no_change", "early_stopping" },
  { "class_weight", "class.weights", "weights" },
  { "folds", "cv", "n_splits", "nfolds", "k" },
  { "metric", "scoring" },
  { "jobs", "n_jobs", "workers" },
  { "space", "param_grid", "grid", "params" },
  { "resume", "warm_start" },
  { "validation", "validation_data", "eval_set" },
  { "on_progress", "callback", "callbacks" },
  { "components", "n_components" },
  { "separator", "sep", "delimiter" },
  { "missing", "na_values", "na.strings", "na" },
  { "target", "label", "y", "response" },
  { "rbf", "gaussian", "gauss", "radial" },
  { "poly", "polynomial" },
  { "sigmoid", "logistic", "tanh" },
  { "identity", "linear", "none" },
  { "cross_entropy", "log_loss", "logloss", "categorical_crossentropy", "binary_crossentropy" },
  { "squared", "mse", "squared_error", "mean_squared_error" },
  { "glorot", "xavier" },
  { "he", "kaiming" },
  { "fit", "train", "learn" },
  { "probability", "predict_proba", "proba" },
  { "decision", "decision_function" },
  { "with", "set_params", "clone" },
  { "weights", "coef", "coef_" },
  { "svm", "svc" },
  { "linear_svm", "linearsvc" },
  { "mlp", "mlpclassifier", "mlpregressor" },
  { "standardize", "standardscaler", "scale", "zscore" },
  { "cross_validate", "cross_val_score", "cv" },
  { "load", "read_csv", "read" },
}

---@type table<string, string[]>
local meanings = {}
for _, names in ipairs(NAMES) do
  for i = 2, #names do
    meanings[names[i]] = meanings[names[i]] or {}
    table.insert(meanings[names[i]], names[1])
  end
end

return meanings
