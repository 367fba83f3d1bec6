// What every page uses.

export const byId = (id) => document.getElementById(id);

export function tell(message, isFault = false) {
  byId("status").textContent = message;
  byId("status").classList.toggle("fault", isFault);
}

export const complain = (error) => tell(error.message, true);

export async function post(path, body) {
  const response = await fetch(path, { method: "POST", body }).catch(() => {
    throw new Error("There is no answer. Is the command still running, and is the file still there?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

const digits = new Intl.NumberFormat("en", { maximumSignificantDigits: 4, useGrouping: false });

export function figure(value) {
  if (value === null) return "–";
  return value && Math.abs(value) < 0.001 ? value.toExponential(2) : digits.format(value);
}
