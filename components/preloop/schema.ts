export const preloopShape = {};
