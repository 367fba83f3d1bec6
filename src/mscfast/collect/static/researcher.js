// Agreement takes a while in a large study, so the page does not wait for it.

const shown = document.getElementById("agreement");
fetch("agreement.txt")
  .then(reply => reply.text())
  .catch(() => "The server cannot be reached.")
  .then(text => (shown.textContent = text));
