/** Where and how one Hermes home is backed up. Every host has these, because an update takes a backup too. */
export interface Backups {
  home: string;
  folder: string;
  keep: number;
  exclude: string[];
  timer?: BackupTimer;
}

export interface BackupTimer {
  /** The folder of the program that the timer runs. */
  program: string;
  /** A hash of the program's text, so that the text itself stays out of Pulumi's state. */
  fingerprint: string;
  overdueSeconds: number;
  ship?: string[];
  /** The age keys for which shipped archives are encrypted. */
  recipients?: string[];
}

export const defaultKeep = 7;

export type Reason = "manual" | "update" | "move";
