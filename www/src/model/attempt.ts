import { StiltError } from 'stilt';

export type Attempt<T> = { value: T; error?: undefined } | { value?: undefined; error: StiltError };

/** The package's refusals as data, for views to show. */
export function attempt<T>(work: () => T): Attempt<T> {
  try {
    return { value: work() };
  } catch (error) {
    if (error instanceof StiltError) return { error };
    throw error;
  }
}
