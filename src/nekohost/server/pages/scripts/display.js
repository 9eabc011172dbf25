// N.E.K.O's display modes for a static page. Of them, a browser has only "fullscreen".
(() => {
  const getState = () => ({
    mode: document.fullscreenElement ? "fullscreen" : "normal",
    supportedModes: document.fullscreenEnabled ? ["fullscreen"] : [],
  });

  async function attempt(change) {
    try {
      await change();
      return { status: "applied", state: getState() };
    } catch (error) { // A browser refuses unless the user has just clicked or typed.
      return { status: "failed", state: getState(), reason: error.message };
    }
  }

  window.NekoPluginDisplay = {
    getState,
    requestMode: (mode) =>
      getState().supportedModes.includes(mode)
        ? attempt(() => document.fullscreenElement ?? document.documentElement.requestFullscreen())
        : Promise.resolve({ status: "unsupported", state: getState() }),
    exit: () => attempt(() => document.fullscreenElement && document.exitFullscreen()),
    onStateChange(listener) {
      const tell = () => listener(getState());
      document.addEventListener("fullscreenchange", tell);
      return () => document.removeEventListener("fullscreenchange", tell);
    },
  };
})();
