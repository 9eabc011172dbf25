enum Level {
  Low = 1,
  High,
}
const answer = <number> 42;
export { answer, Level };
