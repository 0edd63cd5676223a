import { notice } from "./dom.js";

const dialog = document.querySelector("#camera");
const video = dialog.querySelector("video");
const outcome = dialog.querySelector(".outcome");
const { take, turn } = dialog.querySelector("form").elements;
let facingMode = "user";

function stop() {
  video.srcObject?.getTracks().forEach((track) => track.stop());
  video.srcObject = null;
}

async function start() {
  stop();
  take.disabled = video.hidden = true;
  outcome.replaceChildren(notice("busy", "Waiting for the camera…"));
  try {
    if (!navigator.mediaDevices) throw new Error("Browsers offer it only over HTTPS, or on the server's own machine.");
    video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { facingMode, width: { ideal: 1280 } } });
    if (!dialog.open) return stop();
    video.hidden = false;
    await video.play();
    const devices = await navigator.mediaDevices.enumerateDevices();
    turn.hidden = devices.filter((device) => device.kind === "videoinput").length < 2;
    outcome.replaceChildren();
    take.disabled = false;
    take.focus();
  } catch (error) {
    outcome.replaceChildren(notice("bad", "No camera", error.message));
  }
}

turn.onclick = () => {
  facingMode = facingMode === "user" ? "environment" : "user";
  start();
};
dialog.addEventListener("close", stop);

export function photograph(title, taken) {
  dialog.querySelector("h2").textContent = title;
  take.onclick = async () => {
    const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight);
    canvas.getContext("2d").drawImage(video, 0, 0);
    dialog.close();
    taken(new File([await canvas.convertToBlob()], "camera.png", { type: "image/png" }));
  };
  dialog.showModal();
  start();
}
