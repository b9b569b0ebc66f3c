export const cotalShape = {};
