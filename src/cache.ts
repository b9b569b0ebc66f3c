/** The map's value for a key. It is made and stored the first time that it is asked for. */
export function cached<Key, Value>(map: Map<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  if (!map.has(key)) map.set(key, make());
  return map.get(key)!;
}

/** Wraps a function of one argument, so that it runs once for each argument in the life of the process. */
export function memoized<Key, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const answers = new Map<Key, Value>();
  return (key) => cached(answers, key, () => make(key));
}
