import test from 'ava';
import { killRounds } from './support/kill-rounds.js';

for (const seed of [1, 2]) {
  test(`kill -9 at 100 seeded points (seed ${seed}) leaves no environment partial, and loses no pin or restart`, (t) =>
    killRounds(t, { rounds: 100, seed }));
}
