export const localModelShape = {};
