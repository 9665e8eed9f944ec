"""A ReLU network in PyTorch, with fused Adam and no data loader, behind scikit-learn's two calls."""

import torch


class Network:
    def __init__(self, hidden, batch, epochs, seed):
        self.hidden, self.batch, self.epochs = hidden, batch, epochs
        torch.manual_seed(seed)

    def fit(self, x, y):
        x, y = torch.from_numpy(x), torch.from_numpy(y).long()
        sizes, layers = [x.shape[1], *self.hidden, int(y.max()) + 1], []
        for inputs, units in zip(sizes, sizes[1:]):
            layers += [torch.nn.Linear(inputs, units), torch.nn.ReLU()]
        self.layers = torch.nn.Sequential(*layers[:-1])
        optimizer = torch.optim.Adam(self.layers.parameters(), fused=True)
        for _ in range(self.epochs):
            for rows in torch.randperm(len(y)).split(self.batch):
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(self.layers(x.index_select(0, rows)), y[rows]).backward()
                optimizer.step()
        return self

    def score(self, x, y):
        return (self.layers(torch.from_numpy(x)).argmax(1).numpy() == y).mean()
