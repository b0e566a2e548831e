const count = 2;
export const meta = {name: 'late', description: 'Fans out'};
