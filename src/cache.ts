/** The map's value for a key. It is made and stored the first time that it is asked for. */
export function cached<Key, Value>(map: Map<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  if (!map.has(key)) map.set(key, make());
  return map.get(key)!;
}

/** Wraps a function of one argument, so that it runs once for each argument, unless `answers` is changed. */
export function memoized<Key, Value>(make: (key: Key) => Value): ((key: Key) => Value) & { answers: Map<Key, Value> } {
  const answers = new Map<Key, Value>();
  return Object.assign((key: Key) => cached(answers, key, () => make(key)), { answers });
}
