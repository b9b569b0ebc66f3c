/** Shell that prints `platform NAME`, in the inventory's words. Under Rosetta a Mac calls itself x86_64. */
export const detectPlatform = `
  system=$(uname -s | tr '[:upper:]' '[:lower:]') processor=$(uname -m)
  if [ "$system" = darwin ] && [ "$(/usr/sbin/sysctl -n hw.optional.arm64 2>/dev/null)" = 1 ]; then processor=arm64; fi
  case $processor in x86_64) processor=x64 ;; aarch64) processor=arm64 ;; esac
  echo "platform $system-$processor"`;
