"""Someone at a window on SDL's dummy screen."""

import numpy as np
import pytest

import tabgym
from tabgym.drawing import pygame
from tabgym.drawing.window import pixels
from tabgym.viewer.app import App


class User:
    """Someone at the window."""

    def __init__(self, app):
        self.app, self.session, self.lane = app, app.session, app.session.lanes[0]
        self.wait(0)

    def wait(self, seconds=0.0, frames=1):
        for _ in range(frames):
            self.app.frame(seconds)

    def press(self, *keys):
        for key in keys:
            pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.key.key_code(key)))
            self.wait()

    def type(self, text):
        for character in text:
            pygame.event.post(pygame.Event(pygame.KEYDOWN, key=ord(character), unicode=character))
        self.press("return")

    def mouse(self, kind, point, **details):
        pygame.event.post(pygame.Event(kind, pos=point, **details))
        self.wait()

    def click(self, state, button=pygame.BUTTON_LEFT, holding=0):
        pygame.key.set_mods(holding)
        self.mouse(pygame.MOUSEBUTTONDOWN, self.box(state).center, button=button)
        pygame.key.set_mods(0)

    def push(self, label):
        (box,) = (box for box, x in self.app.screen.toolbar.buttons if x.label == label)
        self.mouse(pygame.MOUSEBUTTONDOWN, box.center, button=pygame.BUTTON_LEFT)

    def slide(self, label, level):
        """Take hold of a slider at its left end, and drag it to a level."""
        ((track, slider),) = (x for x in self.app.screen.toolbar.tracks if x[1].label == label)
        share = slider.levels.index(level) / (len(slider.levels) - 1)
        end = (track.left + int(share * track.width), track.centery)
        self.mouse(pygame.MOUSEBUTTONDOWN, track.midleft, button=pygame.BUTTON_LEFT)
        self.mouse(pygame.MOUSEMOTION, end)
        self.mouse(pygame.MOUSEBUTTONUP, end, button=pygame.BUTTON_LEFT)

    def hover(self, state):
        self.mouse(pygame.MOUSEMOTION, self.box(state).center)
        return self.app.screen.views[0].hint(self.app.screen.mouse)

    def box(self, state, lane=0):
        view = self.app.screen.views[lane]
        return view.board.box_of(state, view.lane.page)

    def colour(self, state, right=0.82, down=0.14):
        box = self.box(state)
        point = box.left + int(right * box.width), box.top + int(down * box.height)
        return tuple(self.app.window.surface().get_at(point))[:3]

    def sees(self, colour, state, lane=0, within=0):
        """The pixels of a colour within a cell."""
        cell = pixels(self.app.window.surface().subsurface(self.box(state, lane)))
        return (np.abs(cell - np.array(colour)) <= within).all(axis=2)


@pytest.fixture
def visit(monkeypatch):
    """Call `watch` or `play` with the decorated function in place of the window's endless loop."""

    def visiting(agent, env, entry=tabgym.watch, **options):
        def decorator(script):
            def run(app, close_when_finished):
                try:
                    script(User(app))
                finally:
                    app.window.close()

            monkeypatch.setattr(App, "run", run)
            return entry(agent, env, seed=0, **options)

        return decorator

    return visiting
