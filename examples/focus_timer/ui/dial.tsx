const RADIUS = 88;
const CIRCUMFERENCE = 2 * Math.PI * RADIUS;

function clock(seconds: number): string {
  const whole = Math.ceil(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

/** A ring that empties as the time runs out. The kit's variables make it follow the theme. */
export function Dial({ left, total, caption }: { left: number; total: number; caption: string }) {
  const ring = { cx: 100, cy: 100, r: RADIUS, fill: "none", "stroke-width": 8 };
  return (
    <svg viewBox="0 0 200 200" role="timer" style={{ width: "220px", margin: "8px auto" }}>
      <circle {...ring} stroke="var(--surface-strong)" />
      <circle
        {...ring}
        stroke="var(--primary)"
        stroke-linecap="round"
        stroke-dasharray={CIRCUMFERENCE}
        stroke-dashoffset={CIRCUMFERENCE * (1 - left / total)}
        transform="rotate(-90 100 100)"
      />
      <text
        x="100"
        y="106"
        text-anchor="middle"
        font-size="38"
        font-weight="600"
        fill="var(--text)"
      >
        {clock(left)}
      </text>
      <text x="100" y="130" text-anchor="middle" font-size="12" fill="var(--muted)">{caption}</text>
    </svg>
  );
}
