// Streamlit reports only selections, and a heatmap has none. This reports Plotly's own clicks.

export default function ({ data, setTriggerValue }) {
  const report = ({ points: [point] }) =>
    setTriggerValue("click", { x: point.x, y: point.y, id: point.id ?? null });
  let listened;
  // Charts come and go with reruns, so one is only listened to once it is pressed.
  const listen = ({ target }) => {
    listened?.removeListener?.("plotly_click", report);
    listened = target.closest?.(`.st-key-${data} .js-plotly-plot`);
    listened?.on?.("plotly_click", report);
  };
  // This function runs again on each rerun, and only the last run's clean-up is called.
  document.stopChartClicks?.();
  document.addEventListener("pointerdown", listen, true);
  document.stopChartClicks = () => {
    document.removeEventListener("pointerdown", listen, true);
    listened?.removeListener?.("plotly_click", report);
  };
  return document.stopChartClicks;
}
