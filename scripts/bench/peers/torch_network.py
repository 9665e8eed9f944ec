"""ReLU networks in PyTorch, with fused Adam and no data loader, behind scikit-learn's two calls."""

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


class ConvNetwork:
    """Two convolutions with pooling, then a dense layer with dropout, on images stored channels last."""

    def __init__(self, rate, batch, epochs, seed):
        self.rate, self.batch, self.epochs = rate, batch, epochs
        torch.manual_seed(seed)

    @staticmethod
    def images(x):
        return x.view(-1, 28, 28, 1).permute(0, 3, 1, 2)

    def fit(self, x, y):
        x, y, nn = torch.from_numpy(x), torch.from_numpy(y).long(), torch.nn
        self.layers = nn.Sequential(
            *(nn.Conv2d(1, 16, 3, padding=1), nn.ReLU(inplace=True), nn.MaxPool2d(2)),
            *(nn.Conv2d(16, 32, 3, padding=1), nn.ReLU(inplace=True), nn.MaxPool2d(2)),
            *(nn.Flatten(), nn.Linear(32 * 7 * 7, 128), nn.ReLU(), nn.Dropout(0.3), nn.Linear(128, 10)),
        ).to(memory_format=torch.channels_last)
        optimizer = torch.optim.Adam(self.layers.parameters(), self.rate, fused=True)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, self.epochs)
        for _ in range(self.epochs):
            for rows in torch.randperm(len(y)).split(self.batch):
                optimizer.zero_grad()
                nn.functional.cross_entropy(self.layers(self.images(x.index_select(0, rows))), y[rows]).backward()
                optimizer.step()
            schedule.step()
        return self

    @torch.no_grad()
    def score(self, x, y):
        outputs = [self.layers.eval()(self.images(part)) for part in torch.from_numpy(x).split(500)]
        return (torch.cat(outputs).argmax(1).numpy() == y).mean()
