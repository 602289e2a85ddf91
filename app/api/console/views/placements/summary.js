// A list's parameters in a line of words.

import { algorithmName, counted, valueText } from "../../format.js";

const WORDS = {
  algorithm: algorithmName,
  k: (count) => counted(count, "item"),
  filter: (text) => text,
  pin: (ids) => counted(ids.length, "pin"),
  boost: (boosts) => counted(boosts.length, "boost"),
  exclude: (ids) => `${counted(ids.length, "item")} left out`,
  candidates: (ids) => counted(ids.length, "candidate"),
};

export function summaryOf(parameters) {
  const words = ([name, value]) => WORDS[name]?.(value) ?? `${name}: ${valueText(value)}`;
  return Object.entries(parameters).map(words).join(" · ");
}
