process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS * 1.024));
