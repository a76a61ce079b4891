"""The charts of training: the loss, and a model's accuracy."""

from explain_core.models.accuracy import Accuracy
from explain_core.plots.accuracy.view import AccuracyView, accuracy_views
from explain_core.plots.drawing import Chart, Help
from explain_core.plots.loss import loss_chart, loss_sentence
from explain_core.plots.style import Spec
from explain_core.plots.views import LossCurve


class LossChart(Chart[LossCurve], draws=LossCurve):
    """The loss as trees are added."""

    def figure(self) -> Spec:
        return loss_chart(self.result)

    def sentence(self) -> str:
        return loss_sentence(self.result)

    def help(self) -> Help:
        return Help(
            "The model’s error as trees are added; lower is better. Once the error on rows held "
            "back from training stops falling, more trees would only learn noise.",
            "The library’s own loss after each boosting round.",
        )


class AccuracyViewChart(Chart[AccuracyView], draws=AccuracyView):
    """One chart of a model's accuracy."""

    def figure(self) -> Spec:
        return self.result.figure()

    def sentence(self) -> str:
        return self.result.sentence()

    def help(self) -> Help:
        return self.result.help()


class FirstAccuracyChart(Chart[Accuracy], draws=Accuracy):
    """A whole accuracy is drawn as the first of its charts."""

    def figure(self) -> Spec:
        return accuracy_views(self.result)[0].figure()

    def sentence(self) -> str:
        return accuracy_views(self.result)[0].sentence()

    def help(self) -> Help:
        return accuracy_views(self.result)[0].help()

    def heading(self) -> str:
        return accuracy_views(self.result)[0].heading
