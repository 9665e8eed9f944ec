"""Each kind of work, as the Python peers do it best.

A kind gets ready and warms up, then gives two functions: run(seed), which is timed, and
judge(what run gave), which measures its quality.
"""

import numpy as np
from scipy import sparse

import objectives

FOLDS = 5


def read(stored, dtype=np.float64, sparse_below=0.0, cols=None):
    """Rows and labels. The rows are sparse if a smaller share than `sparse_below` is stored."""

    def array(suffix, kind):
        return np.fromfile(f"{stored['path']}.{suffix}", kind)

    shape = stored["rows"], cols or stored["cols"]
    x, y = array("values", np.float64).astype(dtype, copy=False), array("labels", np.float64)
    if not stored["sparse"]:
        return x.reshape(shape), y
    x = sparse.csr_matrix((x, array("columns", np.int32), array("starts", np.int64)), shape)
    return (x if x.nnz < sparse_below * shape[0] * shape[1] else x.toarray()), y


def warm_up_rows(y):
    return np.concatenate([np.flatnonzero(y == label)[:40] for label in np.unique(y)[:3]])


def fitting(job, form, new_model, objective=None):
    x, y = read(job["train"], **form)
    few = warm_up_rows(y)
    new_model(1).fit(x[few], y[few])

    def judge(model):
        quality = {}
        if objective:
            quality["objective"] = objective(model, *read(job["train"], sparse_below=0.05), **job["options"])
        if "test" in job:
            quality["accuracy"] = float(model.score(*read(job["test"], cols=x.shape[1], **form)))
        return quality

    return lambda seed: new_model(seed).fit(x, y), judge


def svm_library(peer):
    """A peer's module of SVMs, and the form of data on which it is fastest."""
    if peer == "oneDAL":
        from sklearnex import svm

        return svm, {"dtype": np.float32, "sparse_below": 0.05}
    from sklearn import svm

    return svm, {"sparse_below": 0.25}


def svm(peer, job):
    library, form = svm_library(peer)
    return fitting(job, form, lambda _: library.SVC(cache_size=job["cache_mb"], **job["options"]), objectives.svc)


def svr(peer, job):
    library, form = svm_library(peer)
    return fitting(job, form, lambda _: library.SVR(cache_size=job["cache_mb"], **job["options"]), objectives.svr)


def predict(peer, job):
    fit, _ = svm(peer, job)
    model = fit(1)
    x, y = read(job["test"], **svm_library(peer)[1])
    model.predict(x[:100])
    return lambda _: model.predict(x), lambda predicted: {"accuracy": float(np.mean(predicted == y))}


def grid(_, job):
    from sklearn.model_selection import GridSearchCV, PredefinedSplit
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import MinMaxScaler
    from sklearn.svm import SVC

    x, y = read(job["train"])
    model, space = SVC(cache_size=job["cache_mb"]), job["options"]["space"]
    if job["options"].get("minmax"):
        model = Pipeline([("minmax", MinMaxScaler((-1, 1))), ("svm", model)])
        space = {f"svm__{name}": values for name, values in space.items()}
    few = warm_up_rows(y)
    GridSearchCV(model, {}, n_jobs=-1).fit(x[few], y[few])
    search = GridSearchCV(model, space, cv=PredefinedSplit(np.arange(len(y)) % FOLDS), n_jobs=-1)
    return lambda _: search.fit(x, y), lambda done: {"accuracy": float(done.best_score_)}


def liblinear(job, settings):
    from liblinear import Trainer

    x, y = read(job["train"], sparse_below=1)
    trainer = Trainer(x, y)

    def judge(trained):
        model = trainer.as_scikit_learn(trained)
        quality = {"objective": objectives.linear(model, x, y, **job["options"])}
        if "test" in job:
            quality["accuracy"] = float(model.score(*read(job["test"], cols=x.shape[1])))
        return quality

    return lambda _: trainer.train(**settings), judge


def linear(peer, job):
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import LinearSVC

    settings = {"C": job["options"]["C"], **job.get("peer_options", {}).get(peer, {})}
    if peer == "LIBLINEAR":
        return liblinear(job, settings)
    Model = LogisticRegression if job["options"].get("loss") == "logistic" else LinearSVC
    return fitting(job, {"sparse_below": 0.25}, lambda _: Model(**settings), objectives.linear)


def knn(_, job):
    from sklearn.neighbors import KNeighborsClassifier

    x, y = read(job["train"])

    def run(rows):
        return KNeighborsClassifier(n_jobs=-1).fit(x[:rows], y[:rows]).score(x[:rows], y[:rows])

    run(200)
    return lambda _: run(len(y)), lambda accuracy: {"accuracy": float(accuracy)}


def perceptron(_, job):
    from sklearn.linear_model import Perceptron

    epochs = job["options"]["epochs"]
    return fitting(
        job, {"dtype": np.float32}, lambda seed: Perceptron(max_iter=epochs, tol=None, n_jobs=-1, random_state=seed)
    )


def mlp(peer, job):
    def scikit_network(hidden, batch, epochs, seed):
        from sklearn.neural_network import MLPClassifier

        return MLPClassifier(hidden, batch_size=batch, max_iter=epochs, n_iter_no_change=epochs, alpha=0, random_state=seed)

    if peer == "PyTorch":
        from torch_network import Network
    else:
        Network = scikit_network
    return fitting(job, {"dtype": np.float32}, lambda seed: Network(seed=seed, **job["options"]))


def conv(_, job):
    from torch_network import ConvNetwork

    return fitting(job, {"dtype": np.float32}, lambda seed: ConvNetwork(seed=seed, **job["options"]))


def evaluate(_, job):
    from sklearn import metrics
    from sklearn.neural_network import MLPClassifier

    x, y = read(job["train"])
    model = MLPClassifier([32], max_iter=2, random_state=1).fit(x, y)

    def run(_):
        probabilities = model.predict_proba(x)
        predicted = model.classes_[probabilities.argmax(1)]
        for of_labels in (
            metrics.accuracy_score,
            metrics.balanced_accuracy_score,
            metrics.matthews_corrcoef,
            metrics.precision_recall_fscore_support,
            metrics.confusion_matrix,
        ):
            of_labels(y, predicted)
        for of_scores in metrics.log_loss, metrics.brier_score_loss, metrics.average_precision_score:
            of_scores(y, probabilities)
        metrics.roc_auc_score(y, probabilities, multi_class="ovr")

    return run, lambda _: {}


def row(_, job):
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    x, y = read(job["train"])
    models = {"svm": SVC(), "mlp": MLPClassifier([16]), "pipeline": make_pipeline(StandardScaler(), SVC())}
    model, rows = models[job["options"]["model"]].fit(x, y), list(x[:, None, :])

    def run(_):
        for call in range(job["options"]["calls"]):
            model.predict(rows[call % len(rows)])

    return run, lambda _: {}


def text(_, job):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    def read_texts(part):
        with open(job[part]["path"], encoding="utf-8") as lines:
            labels, texts = zip(*(line.split("\t") for line in lines))
        return texts, labels

    def fit(texts, labels):
        words = TfidfVectorizer(ngram_range=(1, job["options"]["ngrams"]), sublinear_tf=True)
        return make_pipeline(words, LinearSVC()).fit(texts, labels)

    fit(*(part[:200] for part in read_texts("train")))
    return lambda _: fit(*read_texts("train")), lambda model: {"accuracy": float(model.score(*read_texts("test")))}


def load(_, job):
    import pandas

    path = job["train"]["path"]
    pandas.read_csv(path, nrows=100)
    return lambda _: pandas.read_csv(path, dtype=np.float64), lambda table: {"checksum": table.to_numpy().sum()}


def read_sales(job, text_type):
    import pandas

    types = dict.fromkeys(["product", "payment", "returned"], text_type)
    return pandas.read_csv(job["train"]["path"], dtype=types, float_precision="round_trip")


def save(_, job):
    import pandas

    sales, path = read_sales(job, object), job["train"]["path"] + ".pandas.csv"
    sales.head(200).to_csv(path, index=False)
    return lambda _: sales.to_csv(path, index=False), lambda _: {"checksum": pandas.read_csv(path).score.sum()}


def describe(_, job):
    """The same measures as cleave's. pandas' own describe() also finds quartiles, which takes longer."""
    sales = read_sales(job, "category")
    numbers, texts = sales.select_dtypes("number"), sales.select_dtypes("category")

    def run(_):
        return numbers.agg(["count", "mean", "std", "min", "max"]), texts.describe()

    def judge(result):
        age = result[0].age
        return {"checksum": float(age["mean"] + len(sales) - age["count"] + result[1]["product"]["unique"])}

    run(1)
    return run, judge


def sql(_, job):
    """SQLite on tables of its own, in memory, with a primary key for the join."""
    import sqlite3

    import pandas

    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE shops(shop INTEGER PRIMARY KEY, region TEXT)")
    pandas.read_csv(job["train"]["shops"]).to_sql("shops", database, index=False, if_exists="append")
    read_sales(job, object).to_sql("sales", database, index=False)
    query = job["options"]["query"]
    return lambda _: database.execute(query).fetchall(), lambda rows: {"checksum": sum(n + mean for *_, n, mean in rows)}


KINDS = {kind.__name__: kind for kind in (svm, svr, predict, evaluate, row, grid, linear, knn, perceptron, mlp, conv, text, load, save, describe, sql)}


def prepare(peer, job):
    return KINDS[job["kind"]](peer, job)
