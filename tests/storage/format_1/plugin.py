import numpy as np

from rltui.plugin import GAMMA, LEARNING_RATE, Algorithm, Grid, Learner, Setting, TablePolicy


class MyQLearning(Learner):
    def __init__(self, task, settings, random):
        super().__init__(task, settings, random)
        self.grid = Grid.of(task.spaces)  # Cuts continuous observations into bins.
        self.q = np.zeros((self.grid.size, task.spaces.actions.count))

    def tick(self, world):
        [state] = self.grid.states(world.observations)
        best = np.flatnonzero(self.q[state] == self.q[state].max())
        exploring = self.random.uniform() < self.settings["epsilon"]
        action = self.random.below(self.q.shape[1]) if exploring else best[self.random.below(len(best))]

        step = world.step([action])
        [next_state] = self.grid.states(step.next_observations)
        future = 0 if step.terminated[0] else self.q[next_state].max()
        error = step.rewards[0] + self.settings["gamma"] * future - self.q[state, action]
        self.q[state, action] += self.settings["learning_rate"] * error
        world.report_loss(error**2)

    def policy(self):
        return TablePolicy.of(self.spaces, self.grid, self.q)


EPSILON = Setting("epsilon", "exploration ε", 0.1, "The chance of a random action.", main=True)
ALGORITHM = Algorithm("my-q", "My Q-learning", MyQLearning, settings=(LEARNING_RATE, GAMMA, EPSILON))
