// Fans out.
export const meta = {name: 'fan', description: 'Fans out'};
return await parallel(args?.tasks.map((task) => () => agent(`Do ${task}`)) ?? []);
