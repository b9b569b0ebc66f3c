/** Every run reads a declared file back from the host whole, so this limits both what is declared and what is read. */
export const largestFile = 4 * 1024 * 1024;
