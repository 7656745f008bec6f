const post = (path, options) => fetch(path, {method: 'POST', ...options});

async function describe(response) {
  const text = await response.text();
  const item = document.createElement('li');
  const refused = response.headers.get('Content-Type')?.includes('problem+json');
  const replayed = response.headers.has('Idempotent-Replayed');
  const word = refused ? JSON.parse(text).code : replayed ? 'replayed' : /^[a-z ]{1,20}$/.test(text) ? text : '';
  item.textContent = `${response.status} ${response.redirected ? 'redirected' : word}`;
  item.className = !response.ok ? 'refused' : replayed || /^(already|not) /.test(text) ? 'repeated' : 'ran';
  item.title = text.slice(0, 300);
  return item;
}

// A queue's effect comes after its response.
async function countEffects(url) {
  for (let tries = 0; ; tries++) {
    const count = await (await fetch(url)).json();
    if (count > 0 || tries === 25) return count;
    await new Promise(resolve => setTimeout(resolve, 200));
  }
}

for (const section of document.querySelectorAll('section')) {
  const [button, list, output] = section.querySelectorAll('button, ol, output');
  button.onclick = async () => {
    button.disabled = true;
    try {
      const {path, headers, body, effects} = await (await post(`/demos/${section.id}`)).json();
      const responses = Array.from({length: 20}, () => post(path, {headers, body}).then(describe));
      list.replaceChildren(...await Promise.all(responses));
      const count = await countEffects(effects);
      output.textContent = `${count} ${count === 1 ? 'effect' : 'effects'}`;
      output.className = count === 1 ? 'once' : 'error';
    } catch (failure) {
      output.textContent = failure.message;
      output.className = 'error';
    } finally {
      button.disabled = false;
    }
  };
}
