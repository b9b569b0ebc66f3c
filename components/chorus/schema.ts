export const chorusShape = {};
