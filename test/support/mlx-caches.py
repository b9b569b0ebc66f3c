"""Builds each model of a JSON list of configs with mlx-lm, and prints how many values a token adds to its caches."""

import importlib
import json
import sys

import mlx.core as mx
from mlx_lm.models.cache import KVCache, make_prompt_cache


def values_per_token(config):
    module = importlib.import_module(f"mlx_lm.models.{config['model_type']}")
    model = module.Model(module.ModelArgs.from_dict(config))
    caches = make_prompt_cache(model)
    model(mx.array([[1]]), cache=caches)
    growing = [cache for cache in caches if isinstance(cache, KVCache)]
    return sum(part[:, :, :1].size for cache in growing for part in (cache.keys, cache.values))


print(json.dumps([values_per_token(config) for config in json.load(sys.stdin)]))
