export const meta = {name: 'typed', description: 'Fans out'};

const count: number = 2;
