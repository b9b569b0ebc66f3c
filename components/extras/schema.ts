export const extrasShape = {};
