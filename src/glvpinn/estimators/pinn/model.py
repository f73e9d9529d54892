"""The PINN as a `deepxde.Model`, and Adam through DeepXDE's stock training loop."""

from typing import Any

from glvpinn.core.parameters import Parameters
from glvpinn.estimators.pinn.backend import dde, keras, tf
from glvpinn.estimators.pinn.loss import total_loss
from glvpinn.estimators.pinn.network import build_network
from glvpinn.estimators.pinn.points import Points
from glvpinn.estimators.pinn.settings import PinnSettings
from glvpinn.estimators.pinn.unknowns import decode, encode

# The defaults of the tf.compat.v1 Adam that the paper uses.
BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8


class GlvProblem(dde.data.Data):
    """All terms on one set of rows; a `PointSetBC` for each taxon would repeat every row."""

    def __init__(self, settings: PinnSettings) -> None:
        self.settings = settings
        self.points: Points

    def losses(
        self, targets: Points, outputs: Any, loss_fn: Any, inputs: Any, model: Any, aux: Any = None
    ) -> Any:
        # DeepXDE's forward-mode Jacobian would apply dropout to x but not to dx/dt.
        with tf.autodiff.ForwardAccumulator(inputs, tf.ones_like(inputs)) as tangents:
            x = model.net(inputs, training=True)
        step = model.adam.iterations
        return total_loss(model.variables, (x, tangents.jvp(x)), targets, step, self.settings)

    def train_next_batch(self, batch_size: int | None = None) -> tuple[Any, Points]:
        return self.points.times, self.points

    def test(self) -> tuple[Any, Points]:
        return self.train_next_batch()


class Pinn(dde.Model):
    def __init__(self, start: Parameters, settings: PinnSettings, seed: int) -> None:
        super().__init__(GlvProblem(settings), build_network(len(start.growth), settings, seed))
        self.settings = settings
        self.unknowns = dde.Variable(encode(start, settings), dtype=settings.precision)

    @property
    def variables(self) -> list[Any]:
        return [*(variable.value for variable in self.net.trainable_variables), self.unknowns]

    def assign(self, values: list[Any]) -> None:
        for variable, value in zip(self.variables, values, strict=True):
            variable.assign(tf.cast(value, variable.dtype))

    @property
    def parameters(self) -> Parameters:
        return Parameters.from_matrix(decode(self.unknowns, self.settings).numpy().astype(float))


class StockTrainer:
    def __init__(self, model: Pinn, seed: int) -> None:
        self.model = model
        model.adam = keras.optimizers.Adam(model.settings.learning_rate, BETA_1, BETA_2, EPSILON)
        # Compiled once: a second `compile` would forget Adam's moments.
        model.compile(model.adam, external_trainable_variables=[model.unknowns], verbose=0)

    def train(self, points: Points, first: int, last: int) -> None:
        self.model.data.points = points
        self.model.train(iterations=last - first, display_every=last, verbose=0)
